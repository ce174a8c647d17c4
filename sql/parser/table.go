package parser

import pg "github.com/pganalyze/pg_query_go/v6"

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
	table.Includes = c.includes()
	c.refuse("TABLESPACE or USING", "USING")
	if !c.accept("WITHOUT OIDS") {
		table.Options = c.withOptions()
	}
	table.AppendOnly = table.AppendOnly || c.accept("APPEND ONLY")
	table.Format = c.format()
	c.refuse("ON COMMIT", "ON COMMIT")
	c.refuse("TABLESPACE or USING", "TABLESPACE")
}
