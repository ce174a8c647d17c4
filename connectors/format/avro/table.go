package avro

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// table is a writer's schema, compiled for one source. Its columns are the writer's fields and then the defaults.
type table struct {
	*schemas.Layout
	// root is record, or the union of that and null.
	root, record *node
	columns      []column
	// ofChanges says that the records are rows of Debezium's changes.
	ofChanges bool
}

type column struct {
	node   *node
	append appender
	// constant is the encoded default of a field that the writer lacks. It is nil for one that the writer has.
	constant []byte
}

// newTable takes aliases and defaults from the reader's schema, which may be nil.
func newTable(c connectors.SourceConfig, writer, reader *node) (*table, error) {
	t := &table{root: writer, record: writer.optional()}
	if t.record.class != recordClass {
		name, err := soleField(c.Fields)
		if err != nil {
			return nil, err
		}
		t.record = &node{class: recordClass, fields: []field{{name: name, node: writer}}, cost: valueCost}
		t.root = t.record
	}
	var readerFields []field
	if reader != nil {
		readerFields = reader.optional().fields
	}
	var natural []types.Column
	add := func(name string, n *node, constant []byte) {
		sqlType, appender := columnOf(n)
		natural = append(natural, types.Column{Name: name, Type: sqlType})
		t.columns = append(t.columns, column{n, appender, constant})
	}
	names := resolveAliases(c.Fields, t.record.fields, readerFields)
	for i, f := range t.record.fields {
		add(names[i], f.node, nil)
	}
	for _, f := range readerFields {
		declared := declaredAs(c.Fields, f.name)
		if f.fallback == "" || declared == nil || declared.Optional || declared.Default != nil || hasName(names, f.name) {
			continue
		}
		constant, err := encodeDefault(f)
		if err != nil {
			return nil, err
		}
		add(f.name, f.node, constant)
	}
	var err error
	t.Layout, err = schemas.NewLayout(c, natural)
	return t, err
}

// soleField names the field that takes a value which is not a record: the only one, or the only one besides
// the primary key.
func soleField(fields []connectors.Field) (string, error) {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f connectors.Field) bool { return f.Include != "" })
	count := len(fields)
	if count > 1 {
		fields = slices.DeleteFunc(fields, func(f connectors.Field) bool { return f.Key })
	}
	if len(fields) != 1 {
		return "", pgerr.New(pgerr.DatatypeMismatch, "the schema is not of a record, so it cannot fill %d columns", count)
	}
	return fields[0].Name, nil
}

func declaredAs(fields []connectors.Field, name string) *connectors.Field {
	for i, f := range fields {
		if f.Include == "" && strings.EqualFold(f.Name, name) {
			return &fields[i]
		}
	}
	return nil
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// resolveAliases returns a name for each of the writer's fields. One that is not declared takes another of its names,
// if that is declared and no field has it: an alias of its own, or the name of a reader's field whose alias it is.
func resolveAliases(declared []connectors.Field, writer, reader []field) []string {
	names := make([]string, len(writer))
	for i, f := range writer {
		names[i] = f.name
	}
	for i, f := range writer {
		others := slices.Clone(f.aliases)
		for _, renamed := range reader {
			if slices.Contains(renamed.aliases, f.name) {
				others = append(others, renamed.name)
			}
		}
		for _, other := range others {
			if declaredAs(declared, names[i]) == nil && declaredAs(declared, other) != nil && !hasName(names, other) {
				names[i] = other
			}
		}
	}
	return names
}

// read appends the next record to the columns. The caller keeps or discards the row.
func (t *table) read(c *cursor, rows *schemas.Rows) {
	if c.branch(t.root) != t.record {
		c.fail(errNullRecord)
	}
	if c.charge(valueCost + t.record.cost); c.err != nil {
		return
	}
	for i, into := range rows.Columns {
		switch column := &t.columns[i]; {
		case into == nil && column.constant == nil:
			c.skip(column.node, 0)
		case into == nil:
		case column.constant == nil && t.ofChanges:
			column.appendAvailable(c, into)
		case column.constant == nil:
			column.append(c, into)
		default:
			column.appendConstant(c, into)
		}
		if c.err != nil {
			return
		}
		if c.bad != nil {
			rows.Refuse(i, c.bad)
			c.bad = nil
		}
	}
}

func (column *column) appendConstant(c *cursor, into *batch.Builder) {
	inRecord := c.place
	c.reset(column.constant)
	column.append(c, into)
	c.refuse(c.err)
	c.place, c.err = inRecord, nil
}
