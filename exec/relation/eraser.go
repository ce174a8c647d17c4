package relation

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// maxErasing is the size at which an Eraser's draft is compressed.
const maxErasing = 16 << 20

// Eraser removes rows, with all their copies, from a keyed or counted relation, whether it has them or not.
type Eraser struct {
	layout  catalog.Layout
	encoder Encoder
	draft   *storage.Draft
	pieces  []*storage.Piece
}

// NewEraser returns an eraser for a relation.
func NewEraser(relation *catalog.Object) *Eraser {
	return &Eraser{layout: relation.Layout, draft: storage.NewDraft(Collection(relation.ID, catalog.RowsSlot))}
}

// Erase takes whole rows.
func (e *Eraser) Erase(b *batch.Batch) {
	for _, key := range e.encoder.EntryKeys(b, e.layout) {
		e.draft.Delete(key, len(key))
	}
	if e.draft.Bytes() > maxErasing {
		e.pieces = append(e.pieces, e.draft.Seal())
	}
}

// Finish returns the changes.
func (e *Eraser) Finish() []*storage.Piece { return append(e.pieces, e.draft.Seal()) }
