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

// positionIdentity has a new identity go on from the sequence that its column drew from, or else from the column's
// values, unless it starts beyond them. The step is not tried, since a draft has no rows and no rollback undoes setval.
func (c columnChange) positionIdentity() {
	now := c.now()
	position, _ := now.ColumnNamed(c.wanted.Name)
	identity := version{now.serialOf(position), now.in}
	name, furthest, reaches := parser.QuoteString(identity.fullName()), "max", ">="
	if identity.Sequencing.Increment < 0 {
		furthest, reaches = "min", "<="
	}
	last := furthest + "(" + parser.QuoteIdentifier(c.wanted.Name) + ")"
	s := step{subjects: []catalog.ID{now.ID}, action: Alter, note: "number " + c.wanted.Name + " on from its values"}
	s.Position = c.offset + 1
	s.SQL = fmt.Sprintf("SELECT pg_catalog.setval(%s, %s) FROM %s HAVING %[2]s %[4]s %[5]d",
		name, last, now.fullName(), reaches, identity.Sequencing.Start)
	if position, existed := c.have.ColumnNamed(c.wanted.Name); existed && len(c.have.Columns[position].Sequences()) == 1 {
		former := c.current(c.have.Columns[position].Sequences()[0])
		s.carries, s.note = former.ID, "number "+c.wanted.Name+" on from "+former.String()
		s.SQL = fmt.Sprintf("SELECT pg_catalog.setval(%s, last_value, is_called) FROM %s WHERE last_value %s %d",
			name, former.fullName(), reaches, identity.Sequencing.Start)
	}
	c.steps = append(c.steps, s)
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
