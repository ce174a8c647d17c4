package reconcile

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// columnChange is a column that a table both has and is declared with.
type columnChange struct {
	change
	wanted column
	// place is its position in the declared table.
	place      int
	definition *pg.ColumnDef
}

func (c columnChange) run() error {
	had, wanted := c.had(), c.wanted
	becomesSerial := wanted.initial == serialDefault && wanted.identity == ""
	if (had.generated == "") != (wanted.generated == "") ||
		becomesSerial && (had.initial != serialDefault || had.identity != "") {
		return c.cannot("column %s would be generated in another way", had.Name).
			At(c.definition.Location).Hintf("Declare another column.")
	}
	for _, stage := range []func() error{c.dropDefault, c.setType, c.setNullability, c.setDefault} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// had returns the column as the steps so far have left it.
func (c columnChange) had() column {
	position, _ := c.now().ColumnNamed(c.wanted.Name)
	return c.now().column(position)
}

func (c columnChange) alterIt(clause, note string) error {
	return c.alter("ALTER COLUMN "+parser.QuoteIdentifier(c.wanted.Name)+" "+clause, note, c.wanted.Name)
}

// written returns the text of a clause that the definition has.
func (c columnChange) written(kind pg.ConstrType) string {
	clauses := c.clausesOf(c.definition)
	return clauses[slices.IndexFunc(clauses, func(c clause) bool { return c.Contype == kind })].body()
}

// dropDefault takes away a default or an identity that is not wanted, or that would stand in the way of what is.
func (c columnChange) dropDefault() error {
	switch had, wanted := c.had(), c.wanted; {
	case had.identity != "" && wanted.identity == "":
		return c.alterIt("DROP IDENTITY", "drop the identity of %s")
	case had.identity != "" || had.initial == "":
	case wanted.initial == "" || wanted.identity != "" || had.Type != wanted.Type && wanted.initial != serialDefault:
		return c.alterIt("DROP DEFAULT", "drop the default of %s")
	}
	return nil
}

func (c columnChange) setType() error {
	if c.had().Type == c.wanted.Type {
		return nil
	}
	name := c.want.typeName(c.wanted.Type)
	return c.force(c.have.Object, func() error { return c.alterIt("TYPE "+name, "change the type of %s") })
}

func (c columnChange) setNullability() error {
	switch {
	case c.had().notNull == c.wanted.notNull:
		return nil
	case c.wanted.notNull:
		return c.alterIt("SET NOT NULL", "make %s NOT NULL")
	}
	return c.alterIt("DROP NOT NULL", "let %s be NULL")
}

func (c columnChange) setDefault() (err error) {
	switch had, wanted := c.had(), c.wanted; {
	case had.identity == "" && wanted.identity != "":
		err = c.alterIt("ADD "+c.written(pg.ConstrType_CONSTR_IDENTITY), "make %s an identity")
		if err == nil {
			c.positionIdentity()
		}
	case had.identity != wanted.identity:
		err = c.alterIt("SET GENERATED "+string(wanted.identity), "change the identity of %s")
	case had.initial != wanted.initial:
		err = c.alterIt("SET "+c.written(pg.ConstrType_CONSTR_DEFAULT), "set the default of %s")
	}
	if err != nil || c.wanted.initial != serialDefault {
		return err
	}
	now := c.now()
	position, _ := now.ColumnNamed(c.wanted.Name)
	return c.sequence(version{now.serialOf(position), now.in}, version{c.want.serialOf(c.place), c.want.in})
}

// keepsValues reports whether converting a value to another type either fails or loses nothing of it.
func keepsValues(from, to types.Type) bool {
	switch {
	case to.Kind.IsString(), from.Kind.IsInteger() && to.Kind.IsInteger():
		return true
	case to.Kind == types.NumericKind && (from.Kind.IsInteger() || from.Kind == to.Kind && from.Limited):
		return !to.Limited || to.Scale >= from.Scale
	}
	return from == to || from.Kind == to.Kind && !to.Limited || from.Kind == types.Float4 && to.Kind == types.Float8
}
