package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// atTableDefinition reports whether CREATE TABLE name (columns) comes next, and not CREATE TABLE ... AS, a temporary or
// typed table or a partition, which are PostgreSQL's to read.
func (c *cursor) atTableDefinition() bool {
	fed := c.find("FORMAT _ ENCODE") < c.last()
	return c.at("CREATE TABLE") && (fed || c.find("AS") == c.last() && c.has(c.find("(", "OF"), "("))
}

func (c *cursor) createTable() *CreateTable {
	c.expect("CREATE TABLE")
	definition := &pg.CreateStmt{IfNotExists: c.ifNotExists(), Relation: c.relation()}
	table := &CreateTable{Definition: definition}
	if !c.accept("( )") && c.accept("(") {
		for more := true; more; more = c.accept(",") {
			if c.at("WATERMARK FOR") {
				table.Watermark = c.watermark(table.Watermark)
			} else {
				definition.TableElts = append(definition.TableElts, c.tableElement())
			}
		}
		c.expect(")")
	}
	c.tableClauses(table)
	return table
}

// tableElement reads a column or constraint as PostgreSQL has it, or name [type] AS expression [constraints].
func (c *cursor) tableElement() *pg.Node {
	var element *pg.Node
	if c.at("_ AS") {
		name := c.name()
		element = &pg.Node{Node: &pg.Node_ColumnDef{ColumnDef: &pg.ColumnDef{Colname: name.Text, Location: name.Location}}}
	} else {
		element = c.plainElement()
	}
	if column, location := element.GetColumnDef(), c.location(); column != nil && c.accept("AS") {
		generated := &pg.Constraint{Contype: pg.ConstrType_CONSTR_GENERATED, Location: location}
		generated.RawExpr = c.target("SELECT (", c.find(",", ")", "PRIMARY KEY", "UNIQUE", "CHECK"), ")").GetVal()
		column.Constraints = append(column.Constraints, &pg.Node{Node: &pg.Node_Constraint{Constraint: generated}})
		if !c.at(",", ")") {
			rest := first(c.fragment("CREATE TABLE t (c t ", c.find(",", ")"), ")").GetCreateStmt().GetTableElts())
			column.Constraints = append(column.Constraints, rest.GetColumnDef().GetConstraints()...)
		}
	}
	return element
}

// tableClauses reads what follows the columns.
func (c *cursor) tableClauses(table *CreateTable) {
	c.refuse("inheritance or partitioning", "INHERITS", "PARTITION BY")
	table.AppendOnly = c.accept("APPEND ONLY")
	includes := c.includes()
	c.refuse("TABLESPACE or USING", "USING")
	if !c.accept("WITHOUT OIDS") {
		table.Options = c.withOptions()
	}
	table.AppendOnly = table.AppendOnly || c.accept("APPEND ONLY")
	connects := func(o Option) bool { return o.Name.Text == "connector" || o.Name.Text == "connection" }
	switch format := c.format(); {
	case slices.ContainsFunc(table.Options, namesWebhook) && includes == nil && (format == nil || isPlainJSON(format)):
		table.Webhook, table.Options = true, slices.DeleteFunc(table.Options, namesWebhook)
	case format != nil || includes != nil || slices.ContainsFunc(table.Options, connects):
		table.Source = c.sourceOf(table)
		table.Source.Includes, table.Source.Format = includes, format
	}
	c.refuse("ON COMMIT", "ON COMMIT")
	c.refuse("TABLESPACE or USING", "TABLESPACE")
}

func namesWebhook(o Option) bool {
	return o.Name.Text == "connector" && !o.Secret && strings.EqualFold(o.Value, "webhook")
}

func isPlainJSON(f *Format) bool {
	return f.Envelope.Text == "plain" && f.Encoding.Text == "json" && len(f.Options) == 0
}

// sourceOf reads the definition of a table as that of the source which feeds it.
func (c *cursor) sourceOf(table *CreateTable) *CreateSource {
	source := &CreateSource{Name: table.Definition.Relation, Watermark: table.Watermark, Options: table.Options}
	isKey := func(n *pg.Node) bool {
		key := n.GetConstraint()
		if key.GetContype() != pg.ConstrType_CONSTR_PRIMARY {
			return false
		}
		if source.PrimaryKey != nil {
			c.fail(pgerr.New(pgerr.InvalidTableDefinition, "multiple primary keys are not allowed").At(key.Location))
		}
		source.PrimaryKey = key
		return true
	}
	for _, element := range table.Definition.TableElts {
		switch column, before := element.GetColumnDef(), source.PrimaryKey; {
		case column != nil:
			if column.Constraints = slices.DeleteFunc(column.Constraints, isKey); source.PrimaryKey != before {
				source.PrimaryKey.Keys = []*pg.Node{pg.MakeStrNode(column.Colname)}
			}
			source.Columns = append(source.Columns, c.defineColumn(column))
		case element.GetConstraint() == nil:
			c.fail(pgerr.Unsupported("LIKE in a table with a connector").At(source.Name.GetLocation()))
		case !isKey(element):
			c.refuseConstraint(element.GetConstraint())
		}
	}
	return source
}
