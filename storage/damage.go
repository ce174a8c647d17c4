package storage

import (
	"cmp"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Explainer says in users' terms what a collection is, and what to do if it is damaged. It may know neither.
type Explainer func(ID) (name, remedy string)

// ExplainDamage has the report of a damaged block say whose it is.
func (s *Store) ExplainDamage(explain Explainer) { s.explainer.Store(&explain) }

// attribute adds that to an error in reading a collection.
func (s *Store) attribute(err error, id ID) error {
	if !pgerr.Is(err, pgerr.DataCorrupted) || s == nil || s.explainer.Load() == nil {
		return err
	}
	named := *pgerr.From(err)
	if name, remedy := (*s.explainer.Load())(id); name != "" {
		named.Message, named.Hint = name+" is damaged: "+named.Message, cmp.Or(remedy, named.Hint)
	}
	return &named
}
