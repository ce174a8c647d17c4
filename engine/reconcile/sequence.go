package reconcile

import (
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
)

// sequence changes the declared sequence, or one that belongs to the declared table. It keeps its position.
func (c change) sequence(have, want version) error {
	clauses := sequenceOptions(want.Sequencing)
	same := clauses == sequenceOptions(have.Sequencing)
	note := "change the options of " + have.Name
	if c.kind == catalog.Sequence {
		same, clauses, note = same && have.owner() == want.owner(), clauses+" OWNED BY "+want.owner(), "change its options"
	}
	if same {
		return nil
	}
	return c.take(c.declaration, "ALTER SEQUENCE "+have.fullName()+" "+clauses, Alter, note, c.have.Object)
}

func sequenceOptions(s *catalog.Sequencing) string {
	cycle := "NO CYCLE"
	if s.Cycle {
		cycle = "CYCLE"
	}
	return fmt.Sprintf("AS %s INCREMENT %d MINVALUE %d MAXVALUE %d START %d CACHE %d %s",
		s.Kind, s.Increment, s.Min, s.Max, s.Start, s.Cache, cycle)
}

// owner returns what OWNED BY says of a sequence.
func (v version) owner() string {
	table := version{v.in.Object(v.Sequencing.Table), v.in}
	if table.Object == nil {
		return "NONE"
	}
	return table.fullName() + "." + parser.QuoteIdentifier(table.Columns[v.Sequencing.Column].Name)
}

// serialOf returns the sequence that a column both owns and draws from, or nil.
func (v version) serialOf(position int) *catalog.Object {
	for _, id := range v.Columns[position].Sequences() {
		if o := v.in.Object(id); o.Sequencing.Table == v.ID && o.Sequencing.Column == position {
			return o
		}
	}
	return nil
}
