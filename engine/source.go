package engine

import (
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
	if len(stmt.Columns)+len(stmt.Includes) == 0 {
		return pgerr.New(pgerr.InvalidTableDefinition, "a source needs a list of columns").At(stmt.Name.Location)
	}
	if err := p.Source(stmt, spec.Includes, o); err != nil {
		return err
	}
	o.AppendOnly = true
	manifest := slices.Concat(spec.SourceOptions, source.Options)
	if o.Connector, err = newConnector(spec, manifest, stmt.Options, stmt.Format); err == nil {
		_, err = sourceSchema(o)
	}
	return atConnectorOption(err, stmt.Options, stmt.Format)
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
	switch doubt := schema.Check(); {
	case doubt != nil && !x.engine.options.Bounded:
		x.warn(pgerr.From(doubt).Hintf("The source will wait for it."))
	case pgerr.Is(doubt, pgerr.Warning): // reading reports any real failure
		x.warn(pgerr.From(doubt))
	}
	return nil
}
