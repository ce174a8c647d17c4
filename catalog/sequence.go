package catalog

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/sequence"
	"github.com/millrace-db/millrace/sql/types"
)

// Sequencing is what CREATE SEQUENCE declares.
type Sequencing struct {
	Kind      types.Kind `json:"kind"`
	Start     int64      `json:"start"`
	Increment int64      `json:"increment"`
	Min       int64      `json:"min"`
	Max       int64      `json:"max"`
	Cache     int64      `json:"cache"`
	Cycle     bool       `json:"cycle,omitempty"`

	// Counter is the random name under which the sequence's position is kept, outside any transaction, and First is
	// where that begins. RESTART takes a new counter, so rolling it back finds the old one as it was.
	Counter uint64 `json:"counter"`
	First   int64  `json:"first"`

	// Table, unless it is 0, has the column that owns the sequence, which is dropped with it. That table may use the
	// sequence in turn. Neither reads the other, so the circle says only that they go together.
	Table  ID  `json:"table,omitempty"`
	Column int `json:"column,omitempty"`
}

// Identity says whether a column is GENERATED ... AS IDENTITY. If so, its Default draws from its own sequence.
type Identity string

// The forms of identity, as SQL spells them.
const (
	Always    Identity = "ALWAYS"
	ByDefault Identity = "BY DEFAULT"
)

// SequenceOf returns the sequence that a call takes by its identifier, or 0 if e is anything else.
func SequenceOf(e *expr.Expr) ID {
	if f := e.Function(); f != nil && sequence.TakesSequence(f.Name) {
		if id := e.Args[0]; id.Op == expr.Constant && id.Type.Kind == types.Int8 && !id.IsNullConstant() {
			return ID(batch.Fixed[int64](id.Vector())[0])
		}
	}
	return 0
}

// Sequences lists the sequences that a column's default names.
func (c Column) Sequences() (found []ID) {
	if c.Default != nil {
		c.Default.Contains(func(e *expr.Expr) bool {
			if id := SequenceOf(e); id != 0 && !slices.Contains(found, id) {
				found = append(found, id)
			}
			return false
		})
	}
	return found
}

// OwnedSequences returns the sequences that a table's columns own, in order of creation.
func (c *Catalog) OwnedSequences(table *Object) []*Object {
	return c.matching(func(o *Object) bool { return o.Sequencing != nil && o.Sequencing.Table == table.ID })
}

// IsIdentitySequence reports whether a sequence is part of an identity column.
func (c *Catalog) IsIdentitySequence(o *Object) bool {
	table := c.objects[o.Sequencing.Table]
	if table == nil {
		return false
	}
	column := table.Columns[o.Sequencing.Column]
	return column.Identity != "" && slices.Contains(column.Sequences(), o.ID)
}
