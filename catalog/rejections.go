package catalog

import "github.com/millrace-db/millrace/sql/types"

// Rejections is mr_catalog.rejected_rows as a view or sink reads it: each record that a source or table in its
// database rejects. Every catalog finds it by its identifier, and nothing lists it among its Inputs.
var Rejections = &Object{
	ID: FirstID - 1, Kind: System, Name: "rejected_rows", AppendOnly: true,
	Columns: []Column{
		plainColumn("relation", types.Text), plainColumn("reason", types.Text), plainColumn("position", types.Text),
		plainColumn("message", types.Text), plainColumn("payload", types.Text), plainColumn("at", types.TimestamptzKind),
	},
}

func plainColumn(name string, kind types.Kind) Column {
	return Column{Column: types.Column{Name: name, Type: kind.Type()}}
}

// NameIn returns the name of a relation, qualified unless its schema is public.
func (o *Object) NameIn(schema *Object) string {
	if schema.Name == PublicSchema {
		return o.Name
	}
	return schema.Name + "." + o.Name
}
