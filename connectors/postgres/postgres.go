// Package postgres writes a table of a PostgreSQL database, exactly once.
//
// A transaction there holds whole epochs, and moves the sink's row in a progress table from the position that the sink
// last saw to the new one. So a commit whose answer was lost shows in that row, and of two writers only one can commit.
// Values travel as text, and are read by the types that the destination's columns have.
package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/pgdial"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	optionSchema = "schema"
	optionTable  = "table"
	optionType   = "type"

	typeUpsert, typeAppend = "upsert", "append-only"
)

var names = pgdial.Names{Host: "host", User: "user", Database: "database"}

// Connector declares the postgres connector.
var Connector = connectors.Spec{
	Name: "postgres",
	Doc:  "A table of a PostgreSQL database, which is appended to or kept equal to a query.",
	SinkOptions: []connectors.Option{
		{Name: optionSchema, Default: "public", Fixed: true, Doc: "The table's schema."},
		{Name: optionTable, Required: true, Fixed: true, Doc: "The table, which must exist."},
		{
			Name: optionType, OneOf: []string{typeUpsert, typeAppend}, Fixed: true,
			Doc: "Without it, the sink upserts if `primary_key` is given or rows can change, and otherwise appends.",
		},
	},
	ConnectionOptions: names.Options(),
	CheckConnection:   checkConnection,
	Envelope:          envelope,
	NewSink:           newSink,
}

func envelope(options map[string]string, appendOnly bool) (string, error) {
	switch chosen := options[optionType]; {
	case chosen == typeAppend && !appendOnly:
		err := pgerr.Unsupported("type = 'append-only' for a result whose rows can change or go").
			Hintf("Use type = 'upsert', or EMIT ON WINDOW CLOSE.")
		return "", &connectors.OptionError{Name: optionType, Err: err}
	case chosen == typeAppend, chosen == "" && appendOnly && options["primary_key"] == "":
		return "plain", nil
	}
	return "upsert", nil
}

func checkConnection(options map[string]string) error {
	config, err := names.Config(options)
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(context.Background(), config)
	if err == nil {
		hangUp(conn)
	}
	return pgdial.Explain(err)
}

// prepareSession makes commits durable, since the log is purged once one is answered. It also has the server notice a
// writer that has vanished, whose locks would otherwise hold up its successor for hours.
const prepareSession = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET default_transaction_isolation = 'read committed';
	SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3`

func dial(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, prepareSession); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the server rolls back either way
}
