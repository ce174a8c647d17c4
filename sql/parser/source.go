package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func (c *cursor) createSource() *CreateSource {
	source := &CreateSource{IfNotExists: c.ifNotExists(), Name: c.relation()}
	if !c.accept("( )") && c.accept("(") {
		for more := true; more; more = c.accept(",") {
			c.sourceElement(source)
		}
		c.expect(")")
	}
	source.Includes = c.includes()
	c.refuse("APPEND ONLY on a source", "APPEND ONLY")
	source.Options, source.Format = c.withOptions(), c.format()
	return source
}

func (c *cursor) includes() (includes []Include) {
	for c.accept("INCLUDE") {
		include := Include{What: c.label()}
		if strings.HasPrefix(include.What.Text, "header") && c.peek().Token == pg.Token_SCONST {
			c.fail(pgerr.Unsupported("INCLUDE of a single header").At(c.location()).
				Hintf("INCLUDE header AS h gives them all as jsonb, and h ->> 'name' is one of them."))
		}
		if c.accept("AS") {
			include.As = c.name()
		}
		includes = append(includes, include)
	}
	return includes
}

func (c *cursor) sourceElement(source *CreateSource) {
	c.refuse("LIKE in a source", "LIKE")
	if c.at("WATERMARK FOR") {
		source.Watermark = c.watermark(source.Watermark)
	} else {
		source.Columns = append(source.Columns, c.sourceColumn())
	}
}

// watermark reads WATERMARK FOR column AS expression, which may not follow an earlier one.
func (c *cursor) watermark(earlier *Watermark) *Watermark {
	if earlier != nil {
		c.refuse("more than one watermark", "WATERMARK FOR")
	}
	c.expect("WATERMARK FOR")
	watermark := &Watermark{Column: c.name()}
	c.expect("AS")
	watermark.Expr = c.expression()
	return watermark
}

// sourceColumn reads a column as CREATE TABLE has it, or name [type] AS expression.
func (c *cursor) sourceColumn() SourceColumn {
	var column SourceColumn
	if c.at("_ AS") {
		column.Name = c.name()
	} else {
		element := c.plainElement()
		if constraint := element.GetConstraint(); constraint != nil {
			c.refuseConstraint(constraint)
		} else if definition := element.GetColumnDef(); definition != nil {
			column = c.defineColumn(definition)
		}
	}
	if column.Generated == nil && c.accept("AS") {
		column.Generated = c.expression()
	}
	if column.Generated != nil && column.Default != nil {
		c.failColumn(column, "both default and generation expression specified")
	}
	return column
}

// plainElement reads as much of a column or constraint as PostgreSQL has.
func (c *cursor) plainElement() *pg.Node {
	return first(c.fragment("CREATE TABLE t (", c.definitionEnd(), ")").GetCreateStmt().GetTableElts())
}

// definitionEnd finds where PostgreSQL's part of a column ends: with the column, or at a bare AS.
func (c *cursor) definitionEnd() int {
	end := c.find(",", ")", "AS")
	if c.has(end-2, "GENERATED ALWAYS AS", "BY DEFAULT AS") {
		return c.find(",", ")")
	}
	return end
}

func (c *cursor) defineColumn(definition *pg.ColumnDef) SourceColumn {
	column := SourceColumn{Name: Name{definition.Colname, definition.Location}, Type: definition.TypeName}
	if definition.CollClause != nil || definition.Compression != "" || definition.StorageName != "" ||
		definition.Fdwoptions != nil {
		c.fail(pgerr.Unsupported("COLLATE, COMPRESSION, STORAGE or OPTIONS on a source column").At(definition.Location))
	}
	nullable := false
	for _, node := range definition.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			if column.Default != nil {
				c.failColumn(column, "multiple default values specified")
			}
			column.Default = constraint.RawExpr
		case pg.ConstrType_CONSTR_GENERATED:
			if column.Generated != nil {
				c.failColumn(column, "multiple generation clauses specified")
			}
			column.Generated = constraint.RawExpr
		default:
			c.refuseConstraint(constraint)
		}
	}
	if nullable && column.NotNull {
		c.failColumn(column, "conflicting NULL/NOT NULL declarations")
	}
	return column
}

func (c *cursor) failColumn(column SourceColumn, problem string) {
	c.fail(pgerr.New(pgerr.SyntaxError, "%s for column %q", problem, column.Name.Text).At(column.Name.Location))
}

func (c *cursor) refuseConstraint(constraint *pg.Constraint) {
	err := pgerr.Unsupported("this constraint on rows from a connector").
		Hintf("Their columns can have NOT NULL and DEFAULT, and a table a PRIMARY KEY.")
	if constraint.Contype == pg.ConstrType_CONSTR_PRIMARY {
		err = pgerr.Unsupported("PRIMARY KEY on a source").
			Hintf("A source is append-only and stores nothing, so it cannot keep a key unique. Use CREATE TABLE.")
	}
	c.fail(err.At(constraint.Location))
}
