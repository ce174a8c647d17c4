package system

import (
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	connectorlist "github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/types"
)

var textArray = types.ArrayOf(types.Text)

// These show the manifests that validate a statement, so that a form made from them cannot drift from it.
var (
	connectorManifests = definition{name: "connectors", list: connectorRows, columns: []types.Column{
		column("name", types.Text), column("description", types.Text), column("reads", types.Bool),
		column("writes", types.Bool), column("formatted", types.Bool), column("needs_table", types.Bool),
		column("connects", types.Bool), column("includes", textArray),
	}}
	encodingManifests = definition{name: "encodings", list: encodingRows, columns: []types.Column{
		column("name", types.Text), column("description", types.Text), column("reads", types.Bool),
		column("writes", types.Bool), column("read_envelopes", textArray), column("write_envelopes", textArray),
	}}
	optionManifests = definition{name: "options", list: optionRows, columns: []types.Column{
		column("owner", types.Text), column("used_by", types.Text), column("position", types.Int4),
		column("name", types.Text), column("description", types.Text), column("required", types.Bool),
		column("default_value", types.Text), column("choices", textArray), column("secret", types.Bool),
		column("common", types.Bool),
	}}
)

func connectorSpecs() []*connectors.Spec {
	return slices.Concat(connectorlist.All(), connectorlist.Connections)
}

func connectorRows(Subject) (rows []row) {
	for _, spec := range connectorSpecs() {
		var includes []string
		for _, c := range spec.Includes {
			includes = append(includes, c.Name)
		}
		_, noConnection := connectorlist.FindConnection(spec.Name)
		rows = append(rows, row{
			"name": spec.Name, "description": spec.Doc, "reads": spec.Reads(), "writes": spec.Writes(),
			"formatted": spec.Formatted, "needs_table": spec.NeedsTable(), "connects": noConnection == nil,
			"includes": includes,
		})
	}
	return rows
}

func encodingRows(Subject) (rows []row) {
	for _, e := range encodings.All() {
		rows = append(rows, row{
			"name": e.Name, "description": e.Doc, "reads": e.ReadEnvelopes != nil, "writes": e.WriteEnvelopes != nil,
			"read_envelopes": e.ReadEnvelopes, "write_envelopes": e.WriteEnvelopes,
		})
	}
	return rows
}

func optionRows(Subject) (rows []row) {
	add := func(owner, usedBy string, own, common []connectors.Option) {
		for i, o := range slices.Concat(own, common) {
			rows = append(rows, row{
				"owner": owner, "used_by": usedBy, "position": i + 1, "name": o.Name, "description": o.Doc,
				"required": o.Required, "default_value": choose[any](o.Default == "", nil, o.Default),
				"choices": choose[any](o.OneOf == nil, nil, o.OneOf), "secret": o.Secret, "common": i >= len(own),
			})
		}
	}
	for _, spec := range connectorSpecs() {
		add(spec.Name, "connection", spec.ConnectionOptions, nil)
		if spec.Reads() {
			add(spec.Name, "source", spec.SourceOptions, endpoint.SourceOptions(spec))
		}
		if spec.Writes() {
			add(spec.Name, "sink", spec.SinkOptions, endpoint.SinkOptions)
		}
	}
	for _, e := range encodings.All() {
		add(e.Name, "decode", e.ReadOptions, nil)
		add(e.Name, "encode", e.WriteOptions, nil)
	}
	return rows
}
