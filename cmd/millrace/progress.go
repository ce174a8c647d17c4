package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
)

// progressPeriod is how often apply says how far its back-fills have come.
var progressPeriod = 2 * time.Second

// showProgress reports on back-fills until it is stopped. It needs a connection of its own, since the one that commits
// is busy. A commit that is over within a period opens none.
func (d *deployment) showProgress(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	config := d.conn.Config()
	config.OnNotice = nil
	// Notices of the commit go to the same place.
	out := &sharedWriter{to: d.err}
	d.err = out
	var watcher sync.WaitGroup
	watcher.Go(func() {
		if err := watchBackfills(ctx, config, out); ctx.Err() == nil {
			fmt.Fprintln(out, "going on without showing progress:", err)
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

func watchBackfills(ctx context.Context, config *pgx.ConnConfig, out io.Writer) (err error) {
	var conn *pgx.Conn
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(progressPeriod):
		}
		if conn == nil {
			if conn, err = pgx.ConnectConfig(ctx, config); err != nil {
				return err
			}
			defer conn.Close(context.WithoutCancel(ctx))
		}
		var kind, schema, name string
		var read int64
		// ForEachRow gives the query's error.
		rows, _ := conn.Query(ctx, "SELECT kind, schema, name, rows_read FROM mr_catalog.backfills")
		_, err = pgx.ForEachRow(rows, []any{&kind, &schema, &name, &read}, func() error {
			_, err := fmt.Fprintf(out, "building %s %s.%s: %s rows read\n", kind, schema, name, humanize.Comma(read))
			return err
		})
	}
	return err
}

// sharedWriter lets goroutines take turns at a writer.
type sharedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *sharedWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(text)
}
