package postgrescdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/pgdial"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// slot is what the server says of ours, and of its log.
type slot struct {
	// usable is false if it is gone, or the server has removed log that it needed.
	usable         bool
	confirmed, end connectors.Mark
	retained       int64
}

func (u *upstream) readSlot(ctx context.Context, conn *pgx.Conn) (s slot, err error) {
	err = conn.QueryRow(ctx, `
		SELECT coalesce(wal_status <> 'lost', false), coalesce(confirmed_flush_lsn - '0/0', 0)::bigint,
			(pg_current_wal_flush_lsn() - '0/0')::bigint, coalesce(pg_current_wal_flush_lsn() - restart_lsn, 0)::bigint
		FROM (SELECT) one LEFT JOIN pg_replication_slots ON slot_name = $1`, u.slot).
		Scan(&s.usable, &s.confirmed, &s.end, &s.retained)
	return s, err
}

// losses returns why some tables cannot go on from their places. The server itself would silently skip what is missing.
func (u *upstream) losses(s slot, tables []connectors.Captured) map[int]string {
	stops := map[int]string{}
	for i, t := range tables {
		const lost = "the position in upstream's log is lost: "
		switch {
		case !s.usable:
			stops[i] = lost + fmt.Sprintf("the replication slot %s was dropped, or fell behind max_slot_wal_keep_size", u.slot)
		case s.confirmed > t.Mark:
			stops[i] = lost + fmt.Sprintf("the replication slot %s has moved beyond it", u.slot)
		case s.end < t.Mark:
			stops[i] = lost + "the log ends before it, as it would after a restore"
		}
	}
	return stops
}

// exclusively keeps others of our identity from changing the slot or the publication meanwhile.
func (u *upstream) exclusively(ctx context.Context, conn *pgx.Conn, work func() error) error {
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", u.slot); err != nil {
		return err
	}
	err := work()
	_, unlocking := conn.Exec(ctx, "SELECT pg_advisory_unlock_all()")
	return cmp.Or(err, unlocking)
}

// enlist has the log kept for a table. The publication comes first, since the slot sees the catalog as it then was.
func (u *upstream) enlist(ctx context.Context, conn *pgx.Conn, t table) error {
	if err := u.publish(ctx, conn, t); err != nil {
		return err
	}
	s, err := u.readSlot(ctx, conn)
	if err != nil || s.usable {
		return err
	}
	if err = u.dropSlot(ctx, conn); err == nil {
		_, err = conn.Exec(ctx, "SELECT pg_create_logical_replication_slot($1, 'pgoutput')", u.slot)
	}
	return err
}

func (u *upstream) publish(ctx context.Context, conn *pgx.Conn, t table) error {
	published, err := u.published(ctx, conn)
	switch {
	case err != nil || published[t.OID] != nil:
		return err
	case !u.ownsPublication():
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "publication %q does not have every change to %s",
			u.publication, t.name).Hintf("It must have the table, with no filter, and publish all four kinds of change.")
	}
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1)", u.slot).Scan(&exists)
	sql := "CREATE PUBLICATION %s FOR TABLE ONLY %s WITH (publish_via_partition_root)"
	if exists {
		sql = "ALTER PUBLICATION %s ADD TABLE ONLY %s"
	}
	if err == nil {
		_, err = conn.Exec(ctx, fmt.Sprintf(sql, u.slot, t.name))
	}
	if err = pgdial.Explain(err); pgerr.Is(err, pgerr.InsufficientPrivilege) {
		return pgerr.From(err).Wheref("publishing %s", t.name).
			Hintf("The role must own the table and have CREATE on the database, or be given a %s.", optionPublication)
	}
	return err
}

// published returns the tables of which the publication has every change, each with its membership. Only from version
// 15 can it have a filter.
func (u *upstream) published(ctx context.Context, conn *pgx.Conn) (map[uint32]*uint32, error) {
	rows, _ := conn.Query(ctx, `
		SELECT c.oid, coalesce(r.oid, 0) FROM pg_publication p JOIN pg_publication_tables t USING (pubname)
			JOIN pg_namespace n ON nspname = schemaname JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
			LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid
		WHERE pubname = $1 AND pubinsert AND pubupdate AND pubdelete AND pubtruncate
			AND to_jsonb(t) ->> 'rowfilter' IS NULL`, u.publication)
	var table, membership uint32
	memberships := map[uint32]*uint32{}
	_, err := pgx.ForEachRow(rows, []any{&table, &membership}, func() error {
		memberships[table] = new(membership)
		return nil
	})
	return memberships, err
}

// dropSlot ends the session that is reading it, which is one of ours that has not noticed yet.
func (u *upstream) dropSlot(ctx context.Context, conn *pgx.Conn) error {
	return whileInUse(ctx, func() error {
		_, err := conn.Exec(ctx, `SELECT CASE WHEN active THEN pg_terminate_backend(active_pid) END
			FROM pg_replication_slots WHERE slot_name = $1`, u.slot)
		if err == nil {
			_, err = conn.Exec(ctx,
				"SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", u.slot)
		}
		return err
	})
}

// whileInUse tries again for a while as long as the slot is active.
func whileInUse(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		err := try()
		if !pgerr.Is(pgdial.Explain(err), pgerr.ObjectInUse) || time.Now().After(deadline) || ctx.Err() != nil {
			return err
		}
	}
}

func (u *upstream) Release(ctx context.Context) error {
	return u.use(ctx, func(conn *pgx.Conn) error {
		// A slot that is still being made holds the lock.
		return u.exclusively(ctx, conn, func() error {
			if err := u.dropSlot(ctx, conn); err != nil || !u.ownsPublication() {
				return err
			}
			_, err := conn.Exec(ctx, "DROP PUBLICATION IF EXISTS "+u.slot)
			return err
		})
	})
}

func (u *upstream) Survey(
	ctx context.Context, tables []connectors.Captured, insist bool,
) (found connectors.Survey, _ error) {
	err := u.use(ctx, func(conn *pgx.Conn) error {
		if insist {
			// A commit that is waited for takes to the disk, and so to us, all those that were not.
			if _, err := conn.Exec(ctx, `SET synchronous_commit = local; SELECT pg_logical_emit_message(true, 'millrace', '')
				WHERE pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn()`); err != nil {
				return err
			}
		}
		s, err := u.readSlot(ctx, conn)
		if err != nil {
			return err
		}
		found = connectors.Survey{End: s.end, Retained: s.retained}
		for _, t := range tables {
			found.Lag = max(found.Lag, int64(s.end)-int64(t.Mark))
		}
		found.Stops, err = u.misfits(ctx, conn, tables)
		return err
	})
	return found, err
}

// misfits looks for the changes of definition of which the log says nothing, or nothing until a row next changes. The
// publication is read first, so that a table that is dropped meanwhile is not taken to have only left it.
func (u *upstream) misfits(ctx context.Context, conn *pgx.Conn, tables []connectors.Captured) (map[int]string, error) {
	published, err := u.published(ctx, conn)
	stops := map[int]string{}
	for i := 0; i < len(tables) && err == nil; i++ {
		var t table
		switch t, err = readTable(ctx, conn, shapeOf(tables[i]).OID); {
		case errors.Is(err, pgx.ErrNoRows):
			stops[i], err = "the upstream table was dropped", nil
		case err != nil:
		case published[t.OID] == nil || *published[t.OID] != shapeOf(tables[i]).Membership:
			stops[i] = fmt.Sprintf("publication %q has not had every change to the upstream table", u.publication)
		case t.misfit(tables[i]) != "":
			stops[i] = t.misfit(tables[i])
		}
	}
	return stops, err
}
