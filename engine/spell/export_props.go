package spell

import (
	"encoding/json"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pipeline"
)

// optionProps returns the props that stand for a statement's WITH and FORMAT.
func optionProps(stmt any) (props pipeline.Props) {
	with, format := parser.OptionsOf(stmt)
	if stmt, ok := stmt.(*parser.CreateTable); ok {
		with, props.Table, props.AppendOnly = stmt.Options, true, stmt.AppendOnly
		props.Connector = when(stmt.Webhook, "webhook")
	}
	var rest []parser.Option
	for _, o := range with {
		switch o.Name.Text {
		case "connector":
			props.Connector = o.Value
		case parser.ConnectionOption:
			props.Connection = objectOf(o)
		case parser.AfterOption: // becomes waitFor
		case parser.EngineOption:
			if o.Object != nil {
				o.Value = objectOf(o)
			}
			fallthrough
		default:
			rest = append(rest, o)
		}
	}
	props.Options = valuesOf(rest)
	if format != nil {
		props.Format = &pipeline.Format{
			Envelope: format.Envelope.Text, Encoding: format.Encoding.Text, Options: valuesOf(format.Options),
		}
	}
	return props
}

func objectOf(o parser.Option) string {
	return pipeline.Relation{Schema: o.Object.Schemaname, Name: o.Object.Relname}.String()
}

func valuesOf(options []parser.Option) pipeline.Options {
	if len(options) == 0 {
		return nil
	}
	values := pipeline.Options{}
	for _, o := range options {
		value := pipeline.Value{Constant: o.Value}
		switch {
		case o.Secret:
			value = pipeline.Value{Secret: objectOf(o)}
		case o.Text == "true" || o.Text == "false":
			value.Constant = o.Text == "true"
		case o.Text == o.Value && o.Text != "null" && json.Valid([]byte(o.Text)):
			value.Constant = json.Number(o.Text)
		}
		values[o.Name.Text] = value
	}
	return values
}

// describeColumns adds the columns, key and watermark of a source or table, given the statement that creates it.
func (e *exporter) describeColumns(props *pipeline.Props, o *catalog.Object, stmt any) error {
	if e.Catalog.IsTemporary(o) {
		return unsayable("it is temporary")
	}
	if table, ok := stmt.(*parser.CreateTable); ok {
		for _, element := range table.Definition.TableElts {
			if c := element.GetConstraint(); c.GetContype() == pg.ConstrType_CONSTR_PRIMARY {
				props.PrimaryKey = wordsOf(c.Keys)
			} else if c != nil {
				return unsayable("a spec has no constraints but NOT NULL and PRIMARY KEY")
			}
		}
		if o.IsDerived() {
			o = e.Catalog.Object(o.Inputs[0])
		}
	}
	for position, column := range o.Columns[:len(o.Visible())] {
		switch sequence := e.ownSequence(o, position); {
		case column.Identity != "":
			return unsayable("a spec has no identity columns")
		case sequence != nil && !actsAsSerial(column, sequence):
			return unsayable("it owns a sequence that serial would not make")
		case column.Include != "":
			include := pipeline.Include{What: column.Include, As: when(column.Name != column.Include, column.Name)}
			props.Include = append(props.Include, include)
		default:
			props.Columns = append(props.Columns, e.describeColumn(o, position))
		}
	}
	if mark := o.Watermark; mark != nil {
		props.Watermark = &pipeline.Watermark{Column: o.Columns[mark.Column].Name, As: e.speller(o).whole(mark.Expr)}
	}
	return nil
}

func (e *exporter) describeColumn(o *catalog.Object, position int) pipeline.Column {
	column := o.Columns[position]
	described := pipeline.Column{Name: column.Name, Type: e.Type(column.Type), NotNull: column.NotNull}
	switch {
	case e.ownSequence(o, position) != nil:
		described.Type = serials[column.Type.Kind]
	case column.Generated != nil:
		described.As = e.speller(o).assigned(column)
		described.NotNull = column.NotNull && o.Kind != catalog.Source
	case column.Default != nil && !column.Default.IsNullConstant():
		described.Default = e.speller(o).assigned(column)
	}
	return described
}
