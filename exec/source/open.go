package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/expr"
)

// Open returns the schema of a source in a catalog. If its options cannot be had or used, as when the key to a secret
// is missing, its readers fail with the reason, and nothing else does.
func Open(o *catalog.Object, env *expr.Env, r endpoint.Resolver) *Schema {
	resolved, unresolved := r.Resolve(o)
	s := layOut(cmp.Or(resolved, o), env)
	err := cmp.Or(unresolved, s.readOptions())
	if err == nil {
		err = s.connect()
	}
	if err != nil {
		s.source = unusable{s.Redact(err)}
	}
	return s
}

// Redact takes the source's secrets out of an error.
func (s *Schema) Redact(err error) error { return endpoint.Redact(s.object.Connector, err) }

// Reopen is Open for a later catalog. It returns s if that will do.
func (s *Schema) Reopen(o *catalog.Object, r endpoint.Resolver) *Schema {
	_, failed := s.source.(unusable)
	if next, err := r.Resolve(o); err == nil && !failed && next.Connector.Paused == s.object.Connector.Paused &&
		endpoint.SameOptions(next.Connector, s.object.Connector) && slices.EqualFunc(o.Columns, s.Columns(), readsAlike) {
		return s
	}
	return Open(o, s.env, r)
}

// Columns returns those of the definition.
func (s *Schema) Columns() []catalog.Column { return s.object.Columns }

// SharedColumns returns how many columns two definitions of a source start with alike.
func SharedColumns(a, b []catalog.Column) (count int) {
	for count < min(len(a), len(b)) && readsAlike(a[count], b[count]) {
		count++
	}
	return count
}

func readsAlike(a, b catalog.Column) bool {
	a.Comment = b.Comment
	return a == b
}

// NewProgress returns the progress of a consumer of the source that has had nothing.
func (s *Schema) NewProgress(clock *wall.Clock) *Progress {
	p := NewProgress(Timing{})
	s.Adopt(p, clock)
	return p
}

// Adopt makes the progress of a consumer follow the source's present options.
func (s *Schema) Adopt(p *Progress, clock *wall.Clock) {
	p.timing, p.secrets = s.Timing(clock), s.object.Connector.Revealed
}

// Mirrored returns the source, if it shows the other side how far it has been read, or may once it can be used.
func (s *Schema) Mirrored() (connectors.Mirrored, bool) {
	mirrored, ok := s.source.(connectors.Mirrored)
	return mirrored, ok
}

// unusable is a source, and a scanner of it, that only fails.
type unusable struct{ reason error }

func (u unusable) Check() error                                     { return u.reason }
func (u unusable) Mirror(context.Context, connectors.Offsets) error { return nil }
func (u unusable) Scan(connectors.Scope) connectors.Scanner         { return u }
func (u unusable) Poll() ([]string, error)                          { return nil, u.reason }
func (u unusable) Next(string) (*connectors.Chunk, error)           { return nil, u.reason }
func (unusable) Status(string) connectors.SplitStatus               { return connectors.SplitStatus{} }
func (unusable) Withholds(time.Time) bool                           { return false }
func (unusable) Close()                                             {}
