package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/pgdial"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// flushBytes is how much is held before it is sent, in the transaction that Commit ends.
const flushBytes = 8 << 20

// What holding a batch and netting a row cost, in bytes, beyond their values.
const batchOverhead, rowOverhead = 1024, 64

// writer applies changes to a table, within a transaction.
type writer interface {
	// rehearse has PostgreSQL plan what apply would run, which finds a privilege that is missing.
	rehearse(context.Context, *pgx.Conn) error
	apply(context.Context, *pgx.Conn, []*batch.Batch) error
}

type sink struct {
	config   connectors.SinkConfig
	address  *pgx.ConnConfig
	progress progress

	ctx    context.Context
	conn   *pgx.Conn
	writer writer
	// recorded is what the destination has committed, and written what Write has been given. During a replay that is less.
	recorded, written position
	held              []*batch.Batch
	heldBytes         int
	inTransaction     bool
	scratch           batch.Packed
}

func newSink(config connectors.SinkConfig) (connectors.Sink, error) {
	switch {
	case config.Format.Envelope == "plain":
		config.Key = nil
	case config.Key == nil:
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, "to upsert, the sink needs a key, and the query has none").
			Hintf("Name the columns that identify a row with the option primary_key = 'a, b'.")
	case len(config.Key) == 0:
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, "to upsert, the sink needs a column to know its one row by").
			Hintf("Add a constant such as 1 AS id to the query, and the option primary_key = 'id'.")
	}
	address, err := names.Config(config.Options)
	table := pgx.Identifier{config.Options[optionSchema], progressTable}.Sanitize()
	return &sink{config: config, address: address, progress: progress{table, config.Identity, config.Name}}, err
}

func (s *sink) Open(ctx context.Context, state []byte) (err error) {
	if s.written, err = parsePosition(state); err != nil {
		return err
	}
	s.ctx = ctx
	if err = pgdial.Explain(s.connect()); err == nil {
		err = s.compare()
	}
	if err != nil {
		_ = s.Close() // it never fails
	}
	return err
}

func (s *sink) connect() (err error) {
	if s.conn, err = dial(s.ctx, s.address); err != nil {
		return err
	}
	t, err := findTable(s.ctx, s.conn, s.config)
	if err != nil {
		return err
	}
	if s.writer = (appender{t, s.config.Columns}); s.config.Key != nil {
		s.writer = newUpserter(t, s.config)
	}
	if err := s.writer.rehearse(s.ctx, s.conn); err != nil {
		return err
	}
	if err := s.progress.ensure(s.ctx, s.conn); err != nil {
		return err
	}
	s.recorded, err = s.progress.read(s.ctx, s.conn)
	return err
}

// compare fails if the destination is not where the changes so far can have taken it.
func (s *sink) compare() error {
	switch {
	case s.recorded.epoch < s.written.epoch:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"the sink's destination is behind: it lacks epoch %d, which it was sent", s.written.epoch).
			Detailf("It is another database or an older copy, or the sink's row in %s is gone.", progressTable).
			Hintf("Bring it back as it was, and the sink goes on. Or empty the table, drop the sink and create it again.")
	case s.recorded.epoch == s.written.epoch && s.recorded != s.written:
		return s.diverged()
	}
	return nil
}

func (s *sink) diverged() error {
	return connectors.AheadError(fmt.Sprintf("its changes up to epoch %d are not those from here", s.recorded.epoch))
}

// Recorded implements connectors.Recording.
func (s *sink) Recorded() uint64 { return uint64(max(s.recorded.epoch, 0)) }

func (s *sink) Write(epoch uint64, changes *batch.Batch) error {
	isNew := int64(epoch) > s.recorded.epoch
	if isNew && s.written.epoch <= s.recorded.epoch && s.written != s.recorded {
		return s.diverged()
	}
	if s.written.advance(epoch, changes, &s.scratch); !isNew {
		return nil
	}
	s.held = append(s.held, changes)
	if s.heldBytes += batchOverhead + rowOverhead*changes.Len() + changes.Bytes(); s.heldBytes < flushBytes {
		return nil
	}
	return pgdial.Explain(s.flush())
}

func (s *sink) flush() error {
	if err := s.begin(); err != nil {
		return err
	}
	held := s.held
	s.held, s.heldBytes = nil, 0
	return s.writer.apply(s.ctx, s.conn, held)
}

// begin replaces a connection that was lost while idle. Whatever has happened meanwhile, progress.move finds it out.
func (s *sink) begin() error {
	if s.inTransaction {
		return nil
	}
	_, err := s.conn.Exec(s.ctx, "BEGIN")
	if err != nil && s.conn.IsClosed() {
		if s.conn, err = dial(s.ctx, s.address); err == nil {
			_, err = s.conn.Exec(s.ctx, "BEGIN")
		}
	}
	s.inTransaction = err == nil
	return err
}

func (s *sink) Commit() ([]byte, error) {
	switch {
	case s.written.epoch > s.recorded.epoch:
		if err := s.commit(); err != nil {
			return nil, pgdial.Explain(err)
		}
	case s.written.epoch == s.recorded.epoch && s.written != s.recorded:
		return nil, s.diverged()
	}
	return s.written.bytes(), nil
}

func (s *sink) commit() error {
	if err := s.flush(); err != nil {
		return err
	}
	if err := s.progress.move(s.ctx, s.conn, s.recorded, s.written); err != nil {
		return err
	}
	if _, err := s.conn.Exec(s.ctx, "COMMIT"); err != nil {
		return err
	}
	s.recorded, s.inTransaction = s.written, false
	return nil
}

func (s *sink) Close() error {
	if s.conn != nil {
		hangUp(s.conn)
	}
	s.conn, s.held, s.heldBytes, s.inTransaction = nil, nil, 0, false
	return nil
}
