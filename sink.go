package millrace

import (
	"context"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// sink gathers whole epochs for a Sink. It has no state of its own: the driver knows how far it has committed.
type sink struct {
	connector Connector
	outside   Sink
	columns   []types.Column
	ctx       context.Context
	epoch     uint64
	changes   []Change
}

func (c Connector) newSink(config connectors.SinkConfig) (connectors.Sink, error) {
	s := &sink{connector: c, columns: config.Columns}
	err := c.guard(func() (err error) {
		s.outside, err = c.NewSink(c.definition(config.Identity, config.Options, config.Columns))
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *sink) Open(ctx context.Context, _ []byte) error {
	s.ctx, s.changes = ctx, nil
	return nil
}

func (s *sink) Write(epoch uint64, changes *batch.Batch) error {
	if epoch != s.epoch {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.epoch = epoch
	for i, row := range rowsOf(changes, s.columns) {
		s.changes = append(s.changes, Change{changes.Weights[i], row})
	}
	return nil
}

func (s *sink) Commit() ([]byte, error) { return nil, s.flush() }

func (s *sink) flush() error {
	changes := s.changes
	if s.changes = nil; len(changes) == 0 {
		return nil
	}
	return s.connector.guard(func() error { return s.outside.Write(s.ctx, s.epoch, changes) })
}

func (s *sink) Close() error {
	s.changes = nil
	return nil
}
