package engine

import (
	"crypto/rand"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// sinkOptions are those that every sink takes.
var sinkOptions = []connectors.Option{{Name: "primary_key"}, {Name: "snapshot", OneOf: []string{"true", "false"}}}

func (p *planning) defineSink(stmt *parser.CreateSink, o *catalog.Object) (*physical.Node, error) {
	spec, err := findConnector(stmt.Options, stmt.Name.Location)
	if err != nil {
		return nil, err
	}
	if spec.NewSink == nil && !spec.Discards {
		return nil, pgerr.Unsupported("a sink with the connector %s", spec.Name).At(stmt.Name.Location)
	}
	q, err := p.standing(stmt.Query, nil, stmt.OnClose, o)
	if err != nil {
		return nil, err
	}
	o.Keys, o.AppendOnly, o.SkipErrors = physical.UniqueKeys(q), logical.AppendOnly(q.Root), true
	o.Connector, err = newConnector(
		spec,
		slices.Concat(spec.SinkOptions, spec.ConnectionOptions, sinkOptions),
		stmt.Options,
		stmt.Format,
	)
	if err == nil {
		err = checkSink(o)
	}
	if err != nil || spec.Discards {
		return physical.Sink(q, nil), atConnectorOption(err, stmt.Options, stmt.Format)
	}
	log := &physical.Log{
		Key:          o.Connector.Key,
		AppendOnly:   o.AppendOnly,
		SkipSnapshot: o.Connector.Options["snapshot"] == "false",
	}
	return physical.Sink(q, log), nil
}

// checkSink chooses a sink's key, and sees that its format can carry its changes.
func checkSink(o *catalog.Object) error {
	c := o.Connector
	if c.Envelope == "plain" && !o.AppendOnly {
		return pgerr.Unsupported("FORMAT PLAIN for a result whose rows can change or go").
			Hintf("Use FORMAT UPSERT or FORMAT DEBEZIUM, which carry updates and deletes, or EMIT ON WINDOW CLOSE.")
	}
	if names, named := c.Options["primary_key"]; named {
		for name := range strings.SplitSeq(names, ",") {
			name = strings.TrimSpace(name)
			position, ok := o.ColumnNamed(name)
			if !ok {
				err := pgerr.New(pgerr.UndefinedColumn, "column %q named in primary_key does not exist", name)
				return &connectors.OptionError{Name: "primary_key", Err: err.Suggest(name, o.ColumnNames())}
			}
			c.Key = append(c.Key, position)
		}
	} else if len(o.Keys) > 0 {
		c.Key = o.Keys[0]
	}
	c.Identity = rand.Text()
	_, err := sink.New(o)
	return err
}

// hasSoundKey reports whether deleting a row by the sink's key cannot take another row with it.
func hasSoundKey(o *catalog.Object) bool {
	return o.AppendOnly || o.Connector.Key == nil || logical.Translate(o.Keys, o.Connector.Key, o.Connector.Key) != nil
}

// connect tries what a new relation depends on, so that CREATE is where a wrong path shows.
func (x *execution) connect(o *catalog.Object) error {
	for _, id := range o.Inputs {
		if err := rejects.Stopped(x.now.Snapshot, x.catalog.Object(id)); err != nil {
			return err
		}
	}
	switch o.Kind {
	case catalog.Source:
		return x.trySource(o)
	case catalog.Sink:
		if !hasSoundKey(o) {
			x.warn(pgerr.New(pgerr.Warning, "nothing in the query makes primary_key unique").
				Detailf("If two rows share a key, the destination keeps only one, and loses it when either is deleted.").
				Hintf("Group by the key, or include the primary key of each table."))
		}
		destination, err := sink.New(o)
		if destination == nil || err != nil {
			return err
		}
		if err = destination.Open(nil); err != nil {
			return err
		}
		o.Connector.Start, err = destination.Commit()
		return errors.Join(err, destination.Close())
	}
	return nil
}

const connectorOption = "connector"

func findConnector(options []parser.Option, location int32) (*connectors.Spec, error) {
	for _, option := range options {
		if option.Name.Text == connectorOption {
			spec, err := registry.Find(strings.ToLower(option.Value))
			if err != nil {
				return nil, pgerr.From(err).At(option.Name.Location)
			}
			return spec, nil
		}
	}
	return nil, pgerr.New(pgerr.InvalidParameterValue, "option %q is required", connectorOption).At(location).
		Hintf("Add, for example, WITH (connector = 'file', path = '...').")
}

// newConnector checks the options against a manifest, and that there is a format if one is needed.
func newConnector(
	spec *connectors.Spec,
	manifest []connectors.Option,
	options []parser.Option,
	format *parser.Format,
) (*catalog.Connector, error) {
	given := optionValues(options)
	maps.DeleteFunc(given, func(name, _ string) bool { return name == connectorOption })
	resolved, err := connectors.Resolve(manifest, given)
	for _, option := range manifest {
		if err == nil && option.Path {
			resolved[option.Name], err = absolute(resolved[option.Name])
		}
	}
	c := &catalog.Connector{Name: spec.Name, Options: resolved}
	switch {
	case err != nil:
	case format == nil && spec.Formatted:
		err = pgerr.New(pgerr.InvalidObjectDefinition, "the connector %s needs a format", spec.Name).
			Hintf("Add, for example, FORMAT PLAIN ENCODE JSON.")
	case format != nil && !spec.Formatted:
		err = pgerr.New(pgerr.InvalidObjectDefinition, "the connector %s takes no format", spec.Name).
			At(format.Envelope.Location)
	case format != nil:
		c.Envelope, c.Encoding, c.FormatOptions = format.Envelope.Text, format.Encoding.Text, optionValues(format.Options)
	}
	return c, err
}

// absolute makes a path mean the same wherever the server is started next.
func absolute(path string) (string, error) {
	if strings.Contains(path, "://") {
		return "", &connectors.OptionError{
			Name: "path",
			Err:  pgerr.Unsupported("a URL as a path").Hintf("Give the path of a local file or folder."),
		}
	}
	full, err := filepath.Abs(path)
	if strings.HasSuffix(path, "/") && !strings.HasSuffix(full, "/") {
		full += "/"
	}
	return full, err
}

func optionValues(options []parser.Option) map[string]string {
	values := make(map[string]string, len(options))
	for _, option := range options {
		values[option.Name.Text] = option.Value
	}
	return values
}

// atOption points an error at the option that it is about, if that was written.
func atOption(err error, options []parser.Option) error {
	if fault, ok := errors.AsType[*connectors.OptionError](err); ok {
		for _, option := range options {
			if option.Name.Text == fault.Name {
				return fault.Err.At(option.Name.Location)
			}
		}
	}
	return err
}

func atConnectorOption(err error, options []parser.Option, format *parser.Format) error {
	if err == nil || format == nil {
		return atOption(err, options)
	}
	if _, aboutOption := errors.AsType[*connectors.OptionError](err); aboutOption {
		return atOption(err, slices.Concat(options, format.Options))
	}
	return pgerr.From(err).At(format.Envelope.Location)
}
