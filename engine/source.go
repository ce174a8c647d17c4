package engine

import (
	"crypto/rand"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (p *planning) defineSource(stmt *parser.CreateSource, o *catalog.Object) error {
	spec, err := findConnector(stmt.Options, stmt.Name.Location)
	if err != nil {
		return err
	}
	if spec.NewSource == nil {
		return pgerr.Unsupported("a source with the connector %s", spec.Name).At(stmt.Name.Location)
	}
	manifest := slices.Concat(spec.SourceOptions, spec.ConnectionOptions, source.Options)
	if o.Connector, err = newConnector(spec, manifest, stmt.Options, stmt.Format); err == nil {
		o.AppendOnly, o.Connector.Identity = true, rand.Text()
		stmt, err = withFoundColumns(stmt, o)
	}
	if err != nil {
		return atConnectorOption(err, stmt.Options, stmt.Format)
	}
	if len(stmt.Columns)+len(stmt.Includes) == 0 {
		return pgerr.New(pgerr.InvalidTableDefinition, "a source needs a list of columns").At(stmt.Name.Location).
			Hintf("Only AVRO, PROTOBUF and PARQUET have a schema to take them from.")
	}
	if err := p.Source(stmt, spec.Includes, o); err != nil {
		return err
	}
	_, err = sourceSchema(o)
	return atConnectorOption(err, stmt.Options, stmt.Format)
}

// withFoundColumns puts the columns of the encoding's schema, if it has one, before those of a statement that declares
// none to be read.
func withFoundColumns(stmt *parser.CreateSource, o *catalog.Object) (*parser.CreateSource, error) {
	env, err := exec.EnvOf(o)
	if err != nil || slices.ContainsFunc(stmt.Columns, func(c parser.SourceColumn) bool { return c.Generated == nil }) {
		return stmt, err
	}
	found, err := source.Describe(o, env)
	completed := *stmt
	completed.Columns = nil
	for _, c := range found {
		name := parser.Name{Text: c.Name, Location: stmt.Name.Location}
		completed.Columns = append(completed.Columns, parser.SourceColumn{Name: name, Found: c.Type})
	}
	completed.Columns = append(completed.Columns, stmt.Columns...)
	return &completed, err
}

func sourceSchema(o *catalog.Object) (*source.Schema, error) {
	env, err := exec.EnvOf(o)
	if err != nil {
		return nil, err
	}
	return source.NewSchema(o, env)
}

// trySource warns of a source that cannot be read now.
func (x *execution) trySource(o *catalog.Object) error {
	schema, err := sourceSchema(o)
	if err != nil {
		return err
	}
	if o.Connector.Start, err = schema.Anchor(); err != nil {
		return err
	}
	switch doubt := schema.Check(); {
	case doubt != nil && !x.engine.options.Bounded:
		x.warn(pgerr.From(doubt).Hintf("The source will wait for it."))
	case pgerr.Is(doubt, pgerr.Warning): // reading reports any real failure
		x.warn(pgerr.From(doubt))
	}
	return nil
}
