package txn

import (
	"testing"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
)

func TestWritesFollowTheirTable(t *testing.T) {
	named := func(name string) *catalog.Object { return &catalog.Object{ID: 1, Kind: catalog.Table, Name: name} }
	first, renamed, replaced := named("first"), named("renamed"), named("replaced")
	tx := NewManager(nil).Begin(&locks.Owner{})
	writes, start := tx.writeTo(first), tx.Save()
	expect := func(table *catalog.Object) {
		t.Helper()
		if tx.pendingFor(named("as another session left it")) != writes || writes.Table != table {
			t.Fatalf("the writes are not those of %s", table)
		}
	}
	tx.Define(catalog.Change{Altered: []catalog.Alteration{{From: first, To: renamed}}})
	expect(renamed)
	tx.Define(catalog.Change{Dropped: []*catalog.Object{renamed}, Added: []*catalog.Object{replaced}})
	expect(replaced)
	tx.Define(catalog.Change{Dropped: []*catalog.Object{replaced}})
	if tx.pendingFor(first) != nil {
		t.Fatal("the writes outlive their table")
	}
	tx.Restore(start)
	expect(first)
}
