package spell

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

func (c creator) speller(relation *catalog.Object) speller {
	return speller{Printer: c.Printer, relation: relation, exact: true}
}

func body(elements []string) string {
	return " (" + when(len(elements) > 0, "\n    "+strings.Join(elements, ",\n    ")+"\n") + ")"
}

func constraint(name, text string) string { return "CONSTRAINT " + quote(name) + " " + text }

func (c creator) table(o *catalog.Object) string {
	var elements, options []string
	for position := range o.Visible() {
		elements = append(elements, c.column(o, position))
	}
	elements = slices.Concat(elements, c.keys(o), c.watermark(o))
	for _, check := range o.Checks {
		if !check.NotValid || !c.dumping {
			elements = append(elements, constraint(check.Name, c.speller(o).check(check)))
		}
	}
	for _, r := range c.Catalog.ReferencesFrom(o) {
		if !c.dumping {
			elements = append(elements, constraint(r.Name, c.ForeignKey(r)))
		}
	}
	option := func(name string, length types.Interval) {
		options = append(options, name+" = "+parser.QuoteString(c.speller(o).value(expr.Literal(length))))
	}
	if o.Webhook != nil {
		options = append(options, "connector = 'webhook'")
	}
	if o.Forgets() {
		option("retention", o.Retention)
	}
	if o.History != (types.Interval{}) {
		option("retain_history", o.History)
	}
	if o.Watermark != nil && o.Watermark.MaxFuture != nil {
		option("max_future", *o.Watermark.MaxFuture)
	}
	head := c.head(o)
	if c.Catalog.IsTemporary(o) {
		head = "CREATE TEMPORARY TABLE " + quote(o.Name)
	}
	return head + body(elements) + when(o.AppendOnly, " APPEND ONLY") + enclosed(" WITH", options) +
		when(o.OnCommit != "", " ON COMMIT "+strings.ToUpper(string(o.OnCommit)))
}

func (c creator) keys(table *catalog.Object) (elements []string) {
	// Under a retention, a primary key that lacks the time is kept as the first unique constraint.
	hasKey := table.KeyName == "" && table.Forgets() && len(table.Visible()) == len(table.Columns)
	for _, key := range c.Catalog.UniqueKeys(table) {
		if !key.Constraint {
			continue
		}
		if hasKey && elements == nil {
			key.Store = table
		}
		elements = append(elements, constraint(key.Name, c.Key(table, key)))
	}
	return elements
}

func (c creator) watermark(o *catalog.Object) []string {
	if o.Watermark == nil {
		return nil
	}
	column := quote(o.Columns[o.Watermark.Column].Name)
	return []string{"WATERMARK FOR " + column + " AS " + c.speller(o).whole(o.Watermark.Expr)}
}

var serials = map[types.Kind]string{types.Int2: "smallserial", types.Int4: "serial", types.Int8: "bigserial"}

func (c creator) column(o *catalog.Object, position int) string {
	column, s := o.Columns[position], c.speller(o)
	text, value := quote(column.Name)+" "+c.Type(column.Type), s.assigned(column)
	switch sequence := c.impliedSequence(o, position); {
	case sequence != nil && column.Identity == "":
		return quote(column.Name) + " " + serials[column.Type.Kind]
	case sequence != nil:
		options := when(!hasUsualName(sequence, o), " SEQUENCE NAME "+c.Qualified(sequence)) +
			sequenceOptions(sequence.Sequencing)
		return text + " GENERATED " + string(column.Identity) + " AS IDENTITY" +
			when(options != "", " ("+strings.TrimSpace(options)+")")
	case column.Generated != nil && o.Kind == catalog.Source:
		return text + " AS " + value
	case column.Generated != nil:
		text += " GENERATED ALWAYS AS (" + value + ") STORED"
	case column.Default != nil && !column.Default.IsNullConstant():
		if column.Default.Op != expr.Constant && column.Default.Contains(isCondition) {
			value = "(" + value + ")" // The grammar takes no bare AND, IS NULL or IN here.
		}
		text += " DEFAULT " + value
	}
	return text + when(column.NotNull, " NOT NULL")
}

func isCondition(e *expr.Expr) bool { return e.Type.Kind == types.Bool }

// ownSequence returns the sequence that a column both owns and draws from, or nil.
func (c creator) ownSequence(table *catalog.Object, position int) *catalog.Object {
	next := table.Columns[position].Default
	if next != nil && next.Calls("cast") {
		next = next.Args[0]
	}
	if next == nil || !next.Calls("nextval") {
		return nil
	}
	o := c.Catalog.Object(catalog.SequenceOf(next))
	if o == nil || o.Sequencing.Table != table.ID || o.Sequencing.Column != position {
		return nil
	}
	return o
}

// actsAsSerial reports whether a column and its own sequence are as serial would make them, but for the name.
func actsAsSerial(column catalog.Column, sequence *catalog.Object) bool {
	return column.NotNull && sequence.Sequencing.Kind == column.Type.Kind && sequenceOptions(sequence.Sequencing) == ""
}

// impliedSequence returns the sequence that the declaration of a column creates, as an identity or a serial, or nil.
func (c creator) impliedSequence(table *catalog.Object, position int) *catalog.Object {
	column, o := table.Columns[position], c.ownSequence(table, position)
	if o == nil {
		return nil
	}
	isSerial := actsAsSerial(column, o) && hasUsualName(o, table)
	// A dump must be able to create the tables in any order, so only a sequence that no other default names is implied.
	if column.Identity != "" || isSerial && c.drawers[o.ID] <= 1 {
		return o
	}
	return nil
}

func hasUsualName(sequence, table *catalog.Object) bool {
	column := table.Columns[sequence.Sequencing.Column].Name
	return sequence.Name == catalog.ChooseName(table.Name, []string{column}, "seq", func(string) bool { return false })
}

// sequenceOptions returns those that are not the defaults, each after a space.
func sequenceOptions(s *catalog.Sequencing) string {
	limit := int64(math.MaxInt64) >> (64 - 8*s.Kind.Width())
	low, high, start := int64(1), limit, s.Min
	if s.Increment < 0 {
		low, high, start = -limit-1, -1, s.Max
	}
	option := func(name string, value, usual int64) string {
		return when(value != usual, fmt.Sprintf(" %s %d", name, value))
	}
	return option("INCREMENT BY", s.Increment, 1) + option("MINVALUE", s.Min, low) + option("MAXVALUE", s.Max, high) +
		option("START WITH", s.Start, start) + option("CACHE", s.Cache, 1) + when(s.Cycle, " CYCLE")
}

func (c creator) ownedBy(s *catalog.Sequencing) string {
	table := c.Catalog.Object(s.Table)
	if table == nil {
		return ""
	}
	return " OWNED BY " + c.Name(table) + "." + quote(table.Columns[s.Column].Name)
}

// source prints a source, or the table whose own source it is.
func (c creator) source(o, source *catalog.Object) ([]string, error) {
	stmt, err := parse(source)
	var elements, later []string
	var includes string
	for position, column := range source.Columns[:len(source.Visible())] {
		switch {
		case column.Include != "":
			includes += " INCLUDE " + column.Include + when(column.Name != column.Include, " AS "+quote(column.Name))
		case includes != "": // CREATE would put it before the included columns.
			later = append(later, "ALTER "+c.Subject(o)+" ADD COLUMN "+c.column(source, position))
		default:
			elements = append(elements, c.column(source, position))
		}
	}
	if len(source.Keys) > 0 {
		key := "PRIMARY KEY (" + quoteAll(source.NamesOf(source.Keys[0])) + ")"
		elements = append(elements, when(o.KeyName != "", constraint(o.KeyName, ""))+key)
	}
	text := c.head(o) + body(append(elements, c.watermark(source)...)) + includes + c.connector(source, stmt)
	return slices.Concat([]string{text}, later, c.renamings(o, source.ColumnNames())), err
}

// renamings gives a table's columns their names. CREATE must have those of the fields that they are read from.
func (c creator) renamings(table *catalog.Object, names []string) (statements []string) {
	wanted := table.ColumnNames()
	rename := func(position int, name string) {
		statements = append(statements, "ALTER "+c.Subject(table)+" RENAME COLUMN "+quote(names[position])+" TO "+quote(name))
		names[position] = name
	}
	isTaken := func(name string) bool { return slices.Contains(names, name) || slices.Contains(wanted, name) }
	for position, name := range wanted {
		if holder := slices.Index(names, name); holder != position {
			if holder >= 0 {
				rename(holder, catalog.ChooseName(name, nil, "old", isTaken))
			}
			rename(position, name)
		}
	}
	return statements
}
