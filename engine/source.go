package engine

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (p *planning) defineSource(stmt *parser.CreateSource, o *catalog.Object) error {
	spec, err := p.findConnector(stmt.Options, stmt.Name)
	if err != nil {
		return err
	}
	switch refusal := pgerr.Unsupported("a source with the connector %s", spec.Name).At(stmt.Name.Location); {
	case spec.Fleeting && o.Feeds == 0:
		return refusal.Hintf("What it brings cannot be read twice, so write CREATE TABLE, which stores it.")
	case spec.Posted:
		return errWebhookForm.At(stmt.Name.Location)
	case spec.NewSource == nil && spec.NewUpstream == nil:
		if capturing, err := registry.Find(spec.Name + "-cdc"); err == nil {
			return refusal.Hintf("Its tables are read with the connector, or a connection of the type, %s.", capturing.Name)
		}
		return refusal
	}
	o.AppendOnly = true
	if err := p.defineConnector(o, spec, stmt.Options, stmt.Format); err != nil {
		return err
	}
	if spec.NewUpstream != nil {
		if err := p.defineCapture(stmt, spec, o); err != nil {
			return err
		}
	}
	return p.inClear(o, func(resolved *catalog.Object) error {
		err := p.defineColumns(stmt, spec, resolved)
		stored := o.Connector
		*o = *resolved
		o.Connector = stored
		return err
	})
}

// defineColumns completes and checks a resolved source.
func (p *planning) defineColumns(stmt *parser.CreateSource, spec *connectors.Spec, o *catalog.Object) error {
	stmt, err := p.withFoundColumns(stmt, o)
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
	return atConnectorOption(checkOptions(o), stmt.Options, stmt.Format)
}

// withFoundColumns puts the columns of the encoding's schema, if it has one, before those of a statement that declares
// none to be read.
func (s *Session) withFoundColumns(stmt *parser.CreateSource, o *catalog.Object) (*parser.CreateSource, error) {
	if o.Connector.Captures {
		return s.withUpstreamColumns(stmt, o)
	}
	env, err := exec.EnvOf(o)
	if err != nil || declaresColumns(stmt) {
		return stmt, err
	}
	if err := s.mayDescribe(o); err != nil {
		return stmt, err
	}
	found, err := source.Describe(o, env)
	return withColumns(stmt, found), err
}

func declaresColumns(stmt *parser.CreateSource) bool {
	return slices.ContainsFunc(stmt.Columns, func(c parser.SourceColumn) bool { return c.Generated == nil })
}

func withColumns(stmt *parser.CreateSource, found []types.Column) *parser.CreateSource {
	completed := *stmt
	completed.Columns = nil
	for _, c := range found {
		name := parser.Name{Text: c.Name, Location: stmt.Name.Location}
		completed.Columns = append(completed.Columns, parser.SourceColumn{Name: name, Found: c.Type})
	}
	completed.Columns = append(completed.Columns, stmt.Columns...)
	return &completed
}

// mayDescribe refuses to look for a resolved source's columns where the session is not to reach.
func (s *Session) mayDescribe(o *catalog.Object) error {
	// An encoding that does not exist is for the connector to refuse.
	encoding, _ := encodings.Find(o.Connector.Encoding)
	switch r := s.rehearsal(); {
	case !o.Connector.Captures && (encoding == nil || encoding.Describe == nil):
	case s.checker() != nil:
		return pgerr.New(pgerr.Warning, "the columns of %s are in a schema that is not read, so what uses it is not checked",
			o.Name).Hintf("Declare the columns in parentheses after the name.")
	case r != nil && r.replaces(o) && o.Connector.Captures:
		return pgerr.Unsupported("a fixture whose columns are upstream").
			Hintf("Declare the columns in parentheses after the name.")
	case r != nil && r.replaces(o) && o.Connector.FormatOptions[schemas.RegistryOption] != "":
		return pgerr.Unsupported("a fixture whose columns are in a schema registry").
			Hintf("Declare the columns in parentheses after the name.")
	}
	return nil
}

func sourceSchema(o *catalog.Object) (*source.Schema, error) {
	env, err := exec.EnvOf(o)
	if err != nil {
		return nil, err
	}
	return source.NewSchema(o, env)
}

// trySource returns the anchor of a new, resolved source. If that cannot be read now it fails, or only warns if the
// connector reads a path or has no other side to refuse it, and so may merely be early.
func (x *execution) trySource(o *catalog.Object) (anchor []byte, _ error) {
	spec, err := endpoint.Spec(o)
	if err != nil {
		return nil, err
	}
	schema, err := sourceSchema(o)
	if err != nil {
		return nil, err
	}
	if err := schema.CheckFormat(); err != nil {
		return nil, err
	}
	switch doubt := endpoint.Redact(o.Connector, schema.Check()); {
	case doubt == nil:
	case spec.CheckConnection != nil && !declared(spec.SourceOptions, "path").Path && !pgerr.Is(doubt, pgerr.Warning):
		return nil, doubt
	case !x.engine.options.Bounded:
		x.warn(pgerr.From(doubt).Hintf("The source will wait for it."))
	case pgerr.Is(doubt, pgerr.Warning): // reading reports any real failure
		x.warn(pgerr.From(doubt))
	}
	return schema.Anchor()
}
