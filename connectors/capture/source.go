// Package capture is what change capture needs whatever the database. A captured table is first a Source, whose one
// split is a snapshot. The offset at its end is a place in the log, from which a Stream takes it on, together with the
// other tables of its connection.
package capture

import (
	"context"
	"encoding/json"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Split is the id of a captured table's only one.
const Split = "log"

// Source is a captured table.
type Source struct {
	spec   *connectors.Spec
	config connectors.SourceConfig
	// Table has no place.
	Table connectors.Captured
}

// NewSource checks a definition, and touches nothing outside.
func NewSource(spec *connectors.Spec, config connectors.SourceConfig) (*Source, error) {
	s := &Source{spec: spec, config: config, Table: connectors.Captured{Options: config.Options}}
	for i, field := range config.Fields {
		if field.Key {
			s.Table.Key = append(s.Table.Key, i)
		}
		if field.Include == "" {
			s.Table.Columns = append(s.Table.Columns, field.Name)
		}
	}
	_, err := s.open()
	return s, err
}

func (s *Source) open() (connectors.Upstream, error) {
	return s.spec.NewUpstream(s.config.Identity, s.config.Options)
}

// Check has nothing to add to what describing the table has shown.
func (s *Source) Check() error { return nil }

// Offset returns the stored form of a place.
func Offset(p connectors.Place) []byte {
	stored, _ := json.Marshal(p) // plain data always marshals
	return stored
}

// PlaceAt reads an offset. The place has no mark until the snapshot is complete.
func PlaceAt(offset []byte) (p connectors.Place) {
	_ = json.Unmarshal(offset, &p) // there is none before the snapshot has begun
	return p
}

// Stopped returns the error of a table that can go no further, or nil.
func Stopped(p connectors.Place) error {
	if p.Stopped == "" {
		return nil
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s", p.Stopped).
		Hintf("ALTER TABLE ... RESNAPSHOT reads the table again. If its columns no longer fit, drop it and create it.")
}

// Scan reads a snapshot. One that is read Once is for a query, and leaves nothing behind upstream.
func (s *Source) Scan(scope connectors.Scope) connectors.Scanner {
	return &snapshot{Source: s, scope: scope, chunks: make(chan *connectors.Chunk, 2), stop: func() {}}
}

// snapshot is a pass that cannot be resumed, since upstream forgets its moment.
type snapshot struct {
	*Source
	scope  connectors.Scope
	begun  bool
	chunks chan *connectors.Chunk
	// err may be read once chunks is closed.
	err  error
	stop context.CancelFunc
}

func (s *snapshot) Poll() ([]string, error) {
	if s.scope.From[Split] != nil {
		return nil, pgerr.New(pgerr.SerializationFailure, "the snapshot was interrupted").Hintf("Run the statement again.")
	}
	if !s.begun {
		var ctx context.Context
		ctx, s.stop = context.WithCancel(s.scope.Context)
		s.begun = true
		go func() {
			defer close(s.chunks)
			s.err = fault.Call("a snapshot", func() error { return s.read(ctx) })
		}()
	}
	return []string{Split}, nil
}

func (s *snapshot) read(ctx context.Context) error {
	upstream, err := s.open()
	if err != nil {
		return err
	}
	defer upstream.Close()
	pending := s.NewRecords()
	var count int64
	send := func(place connectors.Place) error {
		select {
		case s.chunks <- &connectors.Chunk{Records: pending, Offset: Offset(place), End: max(count, int64(place.Mark))}:
			pending = s.NewRecords()
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	place, err := upstream.Snapshot(ctx, s.Table, !s.scope.Once, func(row connectors.Row) error {
		count++
		if pending.Add(row, false); pending.IsFull() {
			return send(connectors.Place{})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return send(place)
}

func (s *snapshot) Next(string) (*connectors.Chunk, error) {
	if chunk, more := <-s.chunks; more {
		return chunk, nil
	}
	return nil, s.err
}

func (s *snapshot) Status(string) connectors.SplitStatus { return connectors.SplitStatus{Name: Split} }
func (s *snapshot) Withholds(time.Time) bool             { return false }
func (s *snapshot) Close()                               { s.stop() }
