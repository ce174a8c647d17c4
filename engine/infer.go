package engine

import (
	"encoding/json"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/infer"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var _ system.Inferrer = sessionInfo{}

// InferColumns is mr_catalog.infer_columns.
func (s sessionInfo) InferColumns(definition string) (types.JSON, error) {
	proposal, err := s.infer(definition)
	if err != nil {
		return "", withoutPosition(err)
	}
	text, err := json.Marshal(proposal)
	return types.JSON(text), err
}

func (x *execution) infer(definition string) (proposal *infer.Proposal, _ error) {
	if x.isOffline() {
		return nil, pgerr.Unsupported("inferring columns in a session that reads nothing outside")
	}
	stmt, text, isTable, err := parseColumnless(definition)
	if err != nil {
		return nil, err
	}
	schema, err := x.names.schemaToCreateIn(stmt.Name)
	if err != nil {
		return nil, err
	}
	spec, err := x.findConnector(stmt.Options, stmt.Name)
	if err != nil {
		return nil, err
	}
	if err := infer.Possible(spec); err != nil {
		return nil, err
	}
	o := x.newObject(catalog.Source, schema.ID, stmt.Name.Relname)
	o.SQL = text
	if err := x.defineConnector(o, spec, stmt.Options, stmt.Format); err != nil {
		return nil, err
	}
	o.Connector.Captures = spec.NewUpstream != nil
	if err := x.checkOwnOptions(o, stmt.Options); err != nil {
		return nil, err
	}
	err = x.inClear(o, func(resolved *catalog.Object) (err error) {
		proposal, err = x.propose(spec, resolved, isTable)
		return err
	})
	return proposal, err
}

// parseColumnless returns the source that a definition declares, whether by itself or as a table's.
func parseColumnless(definition string) (source *parser.CreateSource, text string, isTable bool, _ error) {
	statements, err := parser.Parse(definition)
	if err != nil {
		return nil, "", false, err
	}
	if len(statements) == 1 {
		text = statements[0].Text
		switch stmt := statements[0].Node.(type) {
		case *parser.CreateSource:
			source = stmt
		case *parser.CreateTable:
			if stmt.Webhook {
				return nil, "", false, infer.NothingToSample("webhook")
			}
			if source, isTable = stmt.Source, true; source != nil {
				_, source.Options = partitionOptions(source.Options, retentionOption, historyOption)
			}
		}
	}
	if source == nil || len(source.Columns) > 0 {
		return nil, "", false, pgerr.New(pgerr.InvalidParameterValue,
			"the definition must be one CREATE SOURCE, or CREATE TABLE with a connector, that has no list of columns").
			Hintf("Write, for example, CREATE SOURCE s WITH (connector = 'file', path = '...') FORMAT PLAIN ENCODE CSV.")
	}
	return source, text, isTable, nil
}

// propose looks at a resolved source.
func (x *execution) propose(spec *connectors.Spec, o *catalog.Object, isTable bool) (*infer.Proposal, error) {
	ctx, c := x.ctx, o.Connector
	config := connectors.SourceConfig{
		Name: o.Name, Identity: c.Identity, Options: c.Options, Zone: x.settings.Zone,
		Format: connectors.Format{Envelope: c.Envelope, Encoding: c.Encoding, Options: c.FormatOptions},
	}
	var proposal *infer.Proposal
	if err := x.await(func() (err error) {
		proposal, err = infer.Columns(ctx, spec, config, isTable)
		return err
	}); err != nil {
		return nil, err
	}
	for i, note := range proposal.Notes {
		proposal.Notes[i] = secrets.Values(c.Revealed).Redact(note)
	}
	return proposal, nil
}
