// This program embeds Millrace. It feeds a view from its own source, through its own function, to its own sink.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"

	"github.com/millrace-db/millrace"
)

const schema = `
CREATE OR REPLACE FUNCTION host_of(text) RETURNS text STRICT LANGUAGE go;
CREATE SOURCE IF NOT EXISTS visits (url text) WITH (connector = 'demo');
CREATE MATERIALIZED VIEW IF NOT EXISTS hosts AS SELECT host_of(url) AS host, count(*) AS visits FROM visits GROUP BY 1;
CREATE SINK IF NOT EXISTS popular AS SELECT host FROM hosts WHERE visits >= 3 WITH (connector = 'demo');`

// visits is a log whose offsets are places in a slice.
type visits []string

func (v visits) End(context.Context) (int64, error) { return int64(len(v)), nil }

func (v visits) Read(_ context.Context, from, to int64) (records []millrace.Record, _ error) {
	for offset := from; offset < to; offset++ {
		records = append(records, millrace.Record{Offset: offset, Row: []any{v[offset]}})
	}
	return records, nil
}

type printer struct{}

func (printer) Write(_ context.Context, _ uint64, changes []millrace.Change) error {
	fmt.Println("sink:", changes)
	return nil
}

func hostOf(args []any) (any, error) {
	parsed, err := url.Parse(args[0].(string))
	if err != nil {
		return nil, err
	}
	return parsed.Hostname(), nil
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: embedded FOLDER URL...")
	}
	millrace.RegisterFunction("host_of", hostOf)
	millrace.RegisterConnector(millrace.Connector{
		Name:      "demo",
		NewSource: func(millrace.Definition) (millrace.Source, error) { return visits(os.Args[2:]), nil },
		NewSink:   func(millrace.Definition) (millrace.Sink, error) { return printer{}, nil },
	})
	store, err := millrace.Open(os.Args[1], millrace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(report(context.Background(), store), store.Close()); err != nil {
		log.Fatal(err)
	}
}

func report(ctx context.Context, store *millrace.Store) error {
	session, err := store.Connect()
	if err != nil {
		return err
	}
	defer session.Close()
	// FLUSH waits until the source has been read, and the sink has written.
	for _, sql := range []string{schema, "FLUSH"} {
		if _, err := session.Run(ctx, sql); err != nil {
			return err
		}
	}
	result, err := session.Run(ctx, "SELECT host, visits FROM hosts WHERE visits >= $1 ORDER BY host", 1)
	if err != nil {
		return err
	}
	fmt.Println("query:", result.Rows)

	// A server would go on. This stops at the first call, which has the rows that exist.
	enough := errors.New("enough")
	err = session.Subscribe(ctx, "hosts", 0, func(_ uint64, changes []millrace.Change) error {
		fmt.Println("subscription:", len(changes), "rows")
		return enough
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
