package txn

import (
	"maps"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
)

// Savepoint is a moment in a transaction that it can go back to.
type Savepoint struct {
	change   catalog.Change
	tables   []savedTable
	locks    locks.Mark
	deferral deferral
}

// savedTable is how far the writes to a table had come. They are only ever added to.
type savedTable struct {
	pending   *pending
	table     *catalog.Object
	changes   int
	truncated bool
}

// Save returns the present moment.
func (t *Txn) Save() Savepoint {
	s := Savepoint{change: t.change, locks: t.locks.Mark(), deferral: t.deferral}
	for _, p := range t.tables {
		s.tables = append(s.tables, savedTable{p, p.Table, len(p.Changes), p.truncated})
	}
	return s
}

// Restore undoes the writes, definitions and locks since a savepoint. That stays good, and later ones do not.
func (t *Txn) Restore(s Savepoint) {
	t.change, t.base, t.tables = s.change, nil, nil
	t.duties, t.deferral = nil, s.deferral
	for _, saved := range s.tables {
		p := saved.pending
		clear(p.Changes[saved.changes:])
		p.Table, p.Changes, p.truncated = saved.table, p.Changes[:saved.changes], saved.truncated
		// An overlay cannot forget, so one that is ahead is made again when it is next read.
		maps.DeleteFunc(p.overlays, func(_ catalog.ID, o *overlay) bool { return o.applied > saved.changes })
		t.tables = append(t.tables, p)
	}
	t.manager.locks.ReleaseSince(t.locks, s.locks)
}
