package reconcile

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/parser"
)

// table uses only what keeps the rows. Columns are matched by name, and their order does not count.
func (c change) table() error {
	have, want := c.have, c.want
	switch {
	case have.IsDerived() != want.IsDerived(), (have.Webhook == nil) != (want.Webhook == nil):
		return c.cannot("it would gain or lose a connector")
	case have.Retention != want.Retention || have.History != want.History:
		return c.cannot("its retention or retain_history differs")
	case have.AppendOnly != want.AppendOnly:
		return c.cannot("it would start or cease to be append-only")
	case have.IsDerived():
		return c.connected()
	case have.watermark() != want.watermark():
		return c.cannot("its watermark differs")
	}
	// Columns go last, so that a view can first move from an old one to a new one.
	for _, stage := range []func() error{
		c.dropConstraints, c.dropFormulas, c.alterColumns, c.addColumns, c.addConstraints, c.dropColumns,
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// dropFormulas drops the generated columns that are not as declared. Any that is declared is added again.
func (c change) dropFormulas() error {
	for position, had := range c.have.Columns {
		place, declared := c.want.ColumnNamed(had.Name)
		if had.Generated == nil || !declared || c.want.Columns[place].Generated == nil {
			continue
		}
		if had.Type != c.want.Columns[place].Type || c.have.column(position).generated != c.want.column(place).generated {
			if err := c.dropColumn(had.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c change) alterColumns() error {
	for _, name := range c.now().ColumnNames() {
		if place, declared := c.want.ColumnNamed(name); declared {
			if err := (columnChange{c, c.want.column(place), place, c.definitionOf(name)}).run(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c change) elements() []*pg.Node { return c.Node.(*parser.CreateTable).Definition.TableElts }

func (c change) definitionOf(name string) *pg.ColumnDef {
	elements := c.elements()
	isIt := func(element *pg.Node) bool { return element.GetColumnDef().GetColname() == name }
	return elements[slices.IndexFunc(elements, isIt)].GetColumnDef()
}

// addColumns leaves out the constraints that have names, which may read columns that are still to come.
func (c change) addColumns() error {
	for _, column := range c.want.newColumns(c.now()) {
		definition := c.definitionOf(column.Name)
		clauses := c.clausesOf(definition)
		words := []string{parser.Excerpt(c.Text, definition.Location, startsOf(clauses)...)}
		for _, clause := range clauses {
			if !clause.isConstraint() {
				words = append(words, clause.text)
			}
		}
		addition := "ADD COLUMN " + strings.Join(words, " ")
		// ALTER TABLE has only PostgreSQL's way to write a generated column.
		if i := slices.IndexFunc(clauses, clause.isShortGenerated); i >= 0 {
			addition = "ADD COLUMN " + parser.QuoteIdentifier(column.Name) + " " + c.want.typeName(column.Type) +
				" GENERATED ALWAYS AS (" + clauses[i].text[len("AS"):] + ") STORED"
		}
		if err := c.alter(addition, "add column %s", column.Name); err != nil {
			return err
		}
	}
	return nil
}

func (c change) dropColumns() error {
	for _, column := range slices.Backward(c.now().newColumns(c.want)) {
		if err := c.dropColumn(column.Name); err != nil {
			return err
		}
	}
	return nil
}

func (c change) dropColumn(name string) error {
	return c.force(c.have.Object, func() error {
		return c.alter("DROP COLUMN "+parser.QuoteIdentifier(name), "drop column %s", name)
	})
}
