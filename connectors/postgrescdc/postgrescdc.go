// Package postgrescdc captures PostgreSQL's tables: a snapshot, and then logical replication through pgoutput.
//
// An identity has one slot and one publication, both named after it. A snapshot is taken by a temporary slot of its
// own, which says exactly where in the log it stands. A mark is an LSN.
package postgrescdc

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/pgdial"
)

const (
	optionSchema      = "schema.name"
	optionTable       = "table.name"
	optionPublication = "publication.name"
	optionPartitions  = "partition.changes"
)

var names = pgdial.Names{Host: "hostname", User: "username", Database: "database.name"}

// Connector declares the postgres-cdc connector.
var Connector = connectors.Spec{
	Name: "postgres-cdc",
	Doc:  "A table of a PostgreSQL database, kept equal to it.",
	SourceOptions: []connectors.Option{
		{Name: optionSchema, Default: "public", Fixed: true, Doc: "The table's schema."},
		{Name: optionTable, Required: true, Fixed: true, Doc: "The table."},
		{
			Name: optionPartitions, Default: "refuse", OneOf: []string{"refuse", "ignore"},
			Doc: "Whether to capture a partitioned table, although the log lacks what is done to whole partitions.",
		},
	},
	ConnectionOptions: append(names.Options(), connectors.Option{
		Name: optionPublication, Fixed: true,
		Doc: "A publication that has the tables already. Without it one is made, which takes their owner.",
	}),
	CheckConnection: checkConnection,
	NewUpstream:     newUpstream,
}

// upstream is a database.
type upstream struct {
	config            *pgx.ConnConfig
	slot, publication string
	// conn, unless it is nil, is for every method but Follow.
	conn *pgx.Conn
}

func newUpstream(identity string, options map[string]string) (connectors.Upstream, error) {
	config, err := names.Config(options)
	u := &upstream{config: config, slot: "millrace_" + strings.ToLower(identity), publication: options[optionPublication]}
	if u.publication == "" {
		u.publication = u.slot
	}
	return u, err
}

func (u *upstream) ownsPublication() bool { return u.publication == u.slot }

func checkConnection(options map[string]string) error {
	u, err := newUpstream("", options)
	if err != nil {
		return err
	}
	defer u.Close()
	return u.(*upstream).use(context.Background(), func(conn *pgx.Conn) error {
		return checkServer(context.Background(), conn)
	})
}

// use does some work on a connection, and again on a fresh one if an old one turns out to have been lost.
func (u *upstream) use(ctx context.Context, work func(*pgx.Conn) error) (err error) {
	if u.conn != nil {
		if err = work(u.conn); !u.conn.IsClosed() {
			return pgdial.Explain(err)
		}
	}
	if u.conn, err = pgx.ConnectConfig(ctx, u.config); err == nil {
		err = work(u.conn)
	}
	return pgdial.Explain(err)
}

func (u *upstream) replicate(ctx context.Context) (*pgconn.PgConn, error) {
	config := u.config.Config.Copy()
	// A row that a policy hid from the snapshot would still be in the log.
	config.RuntimeParams["replication"], config.RuntimeParams["row_security"] = "database", "off"
	return pgconn.ConnectConfig(ctx, config)
}

func (u *upstream) Close() {
	if u.conn != nil {
		hangUp(u.conn.PgConn())
	}
}

func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the server cleans up either way
}
