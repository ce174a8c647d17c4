package postgrescdc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/pgdial"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (u *upstream) Snapshot(
	ctx context.Context, captured connectors.Captured, followed bool, emit func(connectors.Row) error,
) (place connectors.Place, _ error) {
	var t table
	if err := u.use(ctx, func(conn *pgx.Conn) (err error) {
		if t, err = findTable(ctx, conn, captured.Options); err != nil {
			return err
		}
		shape, misfit := t.narrowed(captured)
		if misfit != "" {
			return pgerr.New(pgerr.InvalidTableDefinition, "%s", misfit)
		}
		if !followed {
			return nil
		}
		if err := u.exclusively(ctx, conn, func() error { return u.enlist(ctx, conn, t) }); err != nil {
			return err
		}
		published, err := u.published(ctx, conn)
		if published[t.OID] != nil {
			shape.Membership = *published[t.OID]
		}
		place.State, _ = json.Marshal(shape) // plain data always marshals
		return err
	}); err != nil {
		return place, err
	}
	conn, err := u.replicate(ctx)
	if err != nil {
		return place, pgdial.Explain(err)
	}
	defer hangUp(conn)
	if followed {
		place.Mark, err = begin(ctx, conn)
	} else {
		err = conn.Exec(ctx, "BEGIN READ ONLY").Close() // which keeps the table's lock until the check
	}
	if err == nil {
		err = readRows(ctx, conn, t, captured.Columns, emit)
	}
	if err == nil {
		err = checkUnreplaced(ctx, conn, t)
	}
	return place, pgdial.Explain(err)
}

// begin starts a transaction that sees those that have committed by some point in the log, and returns that.
func begin(ctx context.Context, conn *pgconn.PgConn) (connectors.Mark, error) {
	if err := conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").Close(); err != nil {
		return 0, err
	}
	made, err := pglogrepl.CreateReplicationSlot(ctx, conn, "millrace_snapshot_"+strings.ToLower(rand.Text()), "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "USE_SNAPSHOT"})
	if err != nil {
		return 0, err
	}
	point, err := pglogrepl.ParseLSN(made.ConsistentPoint)
	// The transaction keeps the snapshot, and a server has only so many slots.
	return connectors.Mark(point), cmp.Or(err, conn.Exec(ctx, "DROP_REPLICATION_SLOT "+made.SlotName).Close())
}

func readRows(
	ctx context.Context, conn *pgconn.PgConn, t table, columns []string, emit func(connectors.Row) error,
) error {
	quoted, only := make([]string, len(columns)), "ONLY"
	for i, name := range columns {
		quoted[i] = pgx.Identifier{name}.Sanitize()
	}
	if t.partitioned {
		only = ""
	}
	results := conn.Exec(ctx, fmt.Sprintf("SELECT %s FROM %s %s", strings.Join(quoted, ", "), only, t.name))
	for results.NextResult() {
		for rows := results.ResultReader(); rows.NextRow(); {
			row := make(connectors.Row, len(columns))
			for i, text := range rows.Values() {
				row[i] = connectors.Value{Text: string(text), Null: text == nil}
			}
			if err := emit(row); err != nil {
				return err
			}
		}
	}
	return results.Close()
}

// checkUnreplaced fails if the table was rewritten between the snapshot's moment and its lock, for it then looks empty,
// or if another has taken its name. pg_class is seen as of that moment, and the functions see it as it is.
func checkUnreplaced(ctx context.Context, conn *pgconn.PgConn, t table) error {
	name, err := conn.EscapeString(t.name)
	if err != nil {
		return err
	}
	results, err := conn.Exec(ctx, fmt.Sprintf(`SELECT 1 WHERE to_regclass('%[2]s')::oid <> %[1]d OR EXISTS (
		SELECT FROM pg_class WHERE relfilenode <> pg_relation_filenode(oid)
			AND (oid = %[1]d OR oid IN (SELECT relid FROM pg_partition_tree(%[1]d))))`, t.OID, name)).ReadAll()
	if err == nil && len(results[0].Rows) > 0 {
		return pgerr.New(pgerr.SerializationFailure, "%s was rewritten or replaced as its snapshot began", t.name).
			Hintf("Run the statement again.")
	}
	return err
}
