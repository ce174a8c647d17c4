package mysqlcdc

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// patience is how long a snapshot goes on looking for a moment to begin, and pause what it leaves between tries.
	patience = 20 * time.Second
	pause    = 250 * time.Millisecond

	begin = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
)

var (
	errUnsettled = pgerr.New(pgerr.SerializationFailure, "upstream kept changing as the snapshot began").
			Hintf("Run the statement again.")
	errPrepared = pgerr.New(pgerr.ObjectInUse, "a snapshot cannot begin while an XA transaction is prepared upstream").
			Hintf("XA RECOVER lists them there.")
)

func (u *upstream) Snapshot(
	ctx context.Context, captured connectors.Captured, followed bool, emit func(connectors.Row) error,
) (place connectors.Place, _ error) {
	err := u.with(ctx, func(s *session) error {
		if err := s.checkServer(u.database); err != nil {
			return err
		}
		d, at, err := u.beginPatiently(ctx, s, captured.Options)
		if err != nil {
			return err
		}
		columns, err := d.pick(captured)
		if err != nil {
			return err
		}
		if followed {
			begun, err := u.begun(ctx, at.file)
			if err != nil {
				return err
			}
			place = connectors.Place{Mark: at.mark(), State: shape{s.identity(), begun, d}.state()}
		}
		return s.readRows(u.nameIn(captured.Options), columns, emit)
	})
	return place, err
}

// pick returns the columns of a captured table, if they can be read.
func (d definition) pick(captured connectors.Captured) (columns []column, _ error) {
	places, misfit := d.places(captured)
	if misfit != "" {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "%s", misfit)
	}
	for _, place := range places {
		c := d.Columns[place]
		if flaw := c.flaw(); flaw != "" {
			return nil, pgerr.Unsupported("capturing the column %q", c.Name).Detailf("It cannot be read: %s.", flaw).
				Hintf("List the other columns in parentheses after the table's name.")
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (u *upstream) beginPatiently(
	ctx context.Context, s *session, options map[string]string,
) (d definition, at position, err error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		d, at, err = u.begin(ctx, s, options)
		mayPass := codeOf(err) == mysql.ER_LOCK_WAIT_TIMEOUT || codeOf(err) == mysql.ER_TABLE_DEF_CHANGED ||
			pgerr.Is(err, errUnsettled.Code) || pgerr.Is(err, errPrepared.Code)
		if !mayPass || time.Now().After(deadline) {
			return d, at, err
		}
		if err = s.run("ROLLBACK"); err != nil {
			return d, at, err
		}
	}
}

// begin starts a transaction that sees a table as of some position, and returns that with its definition there.
func (u *upstream) begin(ctx context.Context, s *session, options map[string]string) (definition, position, error) {
	var at position
	name := u.nameIn(options)
	before, err := u.readDefinition(s, options)
	if err == nil {
		err = s.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
	}
	switch {
	case err != nil:
	case s.isMariaDB():
		at, err = s.beginUnlocked()
	default:
		at, err = u.beginLocked(ctx, s, name)
	}
	if err == nil {
		err = s.run("SELECT 1 FROM " + name + " LIMIT 1")
	}
	if err != nil {
		return before, at, err
	}
	// The catalog is not part of the snapshot, and DDL has been kept out only since that read.
	after, err := u.readDefinition(s, options)
	if err == nil && (!reflect.DeepEqual(before, after) || !at.fits()) {
		err = errUnsettled
	}
	return after, at, err
}

// beginUnlocked asks MariaDB where the snapshot stands.
func (s *session) beginUnlocked() (position, error) {
	// The rows of a prepared transaction are earlier in the log than its commit, and so would be in neither.
	checkPrepared := func() error {
		prepared, err := s.query("XA RECOVER")
		if len(prepared) > 0 {
			return errPrepared
		}
		return err
	}
	if err := cmp.Or(checkPrepared(), s.run(begin), checkPrepared()); err != nil {
		return position{}, err
	}
	return steady(func() (position, error) {
		at, err := s.show("STATUS LIKE 'binlog_snapshot_%'")
		return positionOf(at["binlog_snapshot_file"], at["binlog_snapshot_position"]), err
	})
}

// steady asks until many answers in a row agree. MariaDB passes a snapshot's position through a variable that all
// sessions share, so SHOW STATUS in another one can now and then put its own position there.
func steady(ask func() (position, error)) (position, error) {
	const enough, most = 10, 1000
	var last position
	for asked, agreed := 0, 0; asked < most; asked++ {
		at, err := ask()
		if at != last {
			last, agreed = at, 0
		}
		if agreed++; agreed == enough || err != nil {
			return at, err
		}
	}
	return position{}, errUnsettled
}

// beginLocked keeps writers out of one table for a moment, in which every position is the same to it. Those that come
// while it waits for the lock wait too, so it soon gives up.
func (u *upstream) beginLocked(ctx context.Context, s *session, table string) (position, error) {
	locker, err := u.connect(ctx)
	if err != nil {
		return position{}, err
	}
	defer locker.close()
	if err := locker.run("SET lock_wait_timeout = 1", "LOCK TABLES "+table+" READ"); err != nil {
		return position{}, err
	}
	if err := s.run(begin); err != nil {
		return position{}, err
	}
	now, err := locker.status()
	return now.end, err
}

func (s *session) readRows(table string, columns []column, emit func(connectors.Row) error) error {
	selected, readers := make([]string, len(columns)), make([]reader, len(columns))
	for i, c := range columns {
		selected[i], readers[i] = c.selected(), newReader(c.dataType, i)
	}
	timeLimit := "max_execution_time"
	if s.isMariaDB() {
		timeLimit = "max_statement_time"
	}
	if err := s.run("SET character_set_results = NULL, " + timeLimit + " = 0"); err != nil {
		return err
	}
	sql := fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), table)
	return s.ExecuteSelectStreaming(sql, &mysql.Result{}, func(values []mysql.FieldValue) error {
		row := make(connectors.Row, len(readers))
		for i := range readers {
			row[i], _ = readers[i].read(values[i].Value()) // a query gives only whole values
		}
		return emit(row)
	}, nil)
}
