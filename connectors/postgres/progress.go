package postgres

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// progressTable is in the schema of each table that is written, and has a row for each sink.
const progressTable = "millrace_sink_progress"

// position is the last epoch with changes, and a digest of all changes up to its end. Two copies of a data folder give
// the same numbers to other epochs, so the number alone would have one skip changes that only the other had sent.
type position struct{ epoch, digest int64 }

// unwritten comes before epoch 0, which has the rows that a sink starts with.
var unwritten = position{epoch: -1}

// advance takes in some changes. A sum does not depend on where batches are cut.
func (p *position) advance(epoch uint64, changes *batch.Batch, scratch *batch.Packed) {
	scratch.EncodeRows(changes.Columns, changes.Len())
	for row, weight := range changes.Weights {
		p.digest += weight * int64(xxh3.HashSeed(scratch.At(row), epoch))
	}
	p.epoch = int64(epoch)
}

func (p position) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(p.epoch)), uint64(p.digest))
}

// parsePosition reads a sink's state, of which a new sink has none.
func parsePosition(state []byte) (position, error) {
	switch len(state) {
	case 0:
		return unwritten, nil
	case 16:
		return position{int64(binary.BigEndian.Uint64(state)), int64(binary.BigEndian.Uint64(state[8:]))}, nil
	}
	return position{}, pgerr.New(pgerr.DataCorrupted, "the stored position of a PostgreSQL sink is damaged")
}

// progress is a sink's row in the progress table, which appears with its first changes.
type progress struct {
	// table is quoted.
	table          string
	identity, name string
}

// ensure makes the table. It looks first, because IF NOT EXISTS takes the right to create even if nothing is created.
func (p progress) ensure(ctx context.Context, conn *pgx.Conn) error {
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", p.table).Scan(&exists); exists || err != nil {
		return err
	}
	_, err := conn.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('"+progressTable+"')); CREATE TABLE IF NOT EXISTS "+
		p.table+" (sink text PRIMARY KEY, name text NOT NULL, epoch bigint NOT NULL, digest bigint NOT NULL)")
	return err
}

// untilInserted is a lock that stands for a sink's row until that can be seen.
const untilInserted = "pg_advisory_xact_lock(hashtext($1))"

// read waits for a commit that is under way, as one may be whose connection was lost.
func (p progress) read(ctx context.Context, conn *pgx.Conn) (position, error) {
	at := unwritten
	if _, err := conn.Exec(ctx, "SELECT "+untilInserted, p.identity); err != nil {
		return at, err
	}
	err := conn.QueryRow(ctx, "SELECT epoch, digest FROM "+p.table+" WHERE sink = $1 FOR UPDATE", p.identity).
		Scan(&at.epoch, &at.digest)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return at, err
}

var errOvertaken = pgerr.New(pgerr.SerializationFailure, "the sink's progress in PostgreSQL has changed under it").
	Detailf("Another server is writing as this sink, or the database has gone back in time.")

// move fails unless the row is where it was last seen.
func (p progress) move(ctx context.Context, conn *pgx.Conn, from, to position) error {
	sql := "INSERT INTO " + p.table + " (sink, name, epoch, digest) SELECT $1, $2, $3, $4 FROM " + untilInserted +
		" ON CONFLICT DO NOTHING"
	args := []any{p.identity, p.name, to.epoch, to.digest}
	if from != unwritten {
		sql = "UPDATE " + p.table + " SET name = $2, epoch = $3, digest = $4 WHERE sink = $1 AND epoch = $5 AND digest = $6"
		args = append(args, from.epoch, from.digest)
	}
	tag, err := conn.Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() != 1 {
		return errOvertaken
	}
	return err
}
