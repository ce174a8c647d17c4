package postgrescdc

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// meddler runs some DDL after so many more of a connection's statements.
type meddler struct {
	db    *program.Client
	ddl   string
	after int
}

func (*meddler) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (m *meddler) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {
	if m.after--; m.after == 0 {
		m.db.Must(m.ddl)
	}
}

// atEveryGap captures a table t afresh, and does some work with DDL after its first statement, its second, and so on.
func atEveryGap(t *testing.T, ddl string, work func(*upstream, connectors.Captured)) {
	server := postgres.StartLogical(t)
	options := map[string]string{
		"hostname": "127.0.0.1", "port": strconv.Itoa(server.Port), "username": "postgres", "database.name": "postgres",
		"ssl.mode": "disable", optionSchema: "public", optionTable: "t",
	}
	opened, err := newUpstream("test", options)
	program.Check(t, err)
	defer opened.Close()
	u, m := opened.(*upstream), &meddler{db: program.Connect(t, server.Address), ddl: ddl}
	u.config.Tracer = m
	for gap := 1; m.after <= 0; gap++ {
		m.db.Must(`DROP TABLE IF EXISTS t, other; CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY);
			INSERT INTO t VALUES (1); INSERT INTO other VALUES (2)`)
		table := connectors.Captured{Options: options, Columns: []string{"id"}, Key: []int{0}}
		table.Place, err = u.Snapshot(t.Context(), table, true, func(connectors.Row) error { return nil })
		program.Check(t, err)
		m.after = gap
		work(u, table)
	}
}

func TestSurveyBesideADrop(t *testing.T) {
	atEveryGap(t, "DROP TABLE t", func(u *upstream, table connectors.Captured) {
		found, err := u.Survey(t.Context(), []connectors.Captured{table}, false)
		program.Check(t, err)
		if reason := found.Stops[0]; reason != "" && reason != "the upstream table was dropped" {
			t.Error(reason)
		}
	})
}

func TestDescribeBesideADrop(t *testing.T) {
	atEveryGap(t, "DROP TABLE t", func(u *upstream, table connectors.Captured) {
		if _, _, err := u.Describe(t.Context(), table.Options); err != nil && !strings.Contains(err.Error(), "does not exist") {
			t.Error(err)
		}
	})
}

func TestDescribeBesideANewKey(t *testing.T) {
	atEveryGap(t, "ALTER TABLE t RENAME id TO key", func(u *upstream, table connectors.Captured) {
		columns, key, err := u.Describe(t.Context(), table.Options)
		program.Check(t, err)
		if columns[0].Name != key[0] {
			t.Errorf("the column is %s, and the key %s", columns[0].Name, key[0])
		}
	})
}

func TestSnapshotBesideASwap(t *testing.T) {
	const swap = "ALTER TABLE t RENAME TO was; ALTER TABLE other RENAME TO t; ALTER TABLE was RENAME TO other"
	atEveryGap(t, swap, func(u *upstream, table connectors.Captured) {
		var read string
		place, err := u.Snapshot(t.Context(), table, true, func(row connectors.Row) error {
			read = row[0].Text
			return nil
		})
		if pgerr.Is(err, pgerr.SerializationFailure) {
			return
		}
		program.Check(t, err)
		if first := shapeOf(connectors.Captured{Place: place}).OID == shapeOf(table).OID; first != (read == "1") {
			t.Error("the snapshot has the rows of one table, and would follow the other")
		}
	})
}
