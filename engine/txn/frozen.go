package txn

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
)

// Freeze returns a transaction that is only for reading, and shows this one's writes so far whatever it does next, even
// once it has ended. It holds no lock and no epoch, and needs no ending.
func (t *Txn) Freeze() *Txn {
	frozen := &Txn{manager: t.manager, Serializable: t.Serializable, change: t.change}
	if t.pinned != nil {
		frozen.pinned = &checkpoint.Moment{Catalog: t.pinned.Catalog}
	}
	for _, p := range t.tables {
		frozen.tables = append(frozen.tables, &pending{
			Write:    checkpoint.Write{Table: p.Table, Changes: slices.Clone(p.Changes)},
			overlays: map[catalog.ID]*overlay{}, truncated: p.truncated,
		})
	}
	return frozen
}

// AdoptReads makes the transaction answer, when it commits, for what a frozen copy of it has read.
func (t *Txn) AdoptReads(frozen *Txn) { t.reads, frozen.reads = append(t.reads, frozen.reads...), nil }
