package storage

import "github.com/millrace-db/millrace/sql/pgerr"

// NameOwners has the report of a damaged block say whose it is. The function returns nothing for an unknown owner.
func (s *Store) NameOwners(name func(owner uint64) string) { s.namer.Store(&name) }

// attribute adds that to an error in reading a collection.
func (s *Store) attribute(err error, id ID) error {
	if !pgerr.Is(err, pgerr.DataCorrupted) || s == nil || s.namer.Load() == nil {
		return err
	}
	named := *pgerr.From(err)
	if name := (*s.namer.Load())(id.Owner); name != "" {
		named.Message = name + " is damaged: " + named.Message
	}
	return &named
}
