package engine

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const connectorOption = "connector"

// findConnector returns the connector that the options name, or else that of their connection.
func (n names) findConnector(options []parser.Option, name *pg.RangeVar) (*connectors.Spec, error) {
	chosen, _ := takeOption(options, connectorOption)
	if shared, _ := takeOption(options, parser.ConnectionOption); chosen == nil && shared != nil {
		connection, err := n.relationOfKind(shared.Object, catalog.Connection)
		if err != nil {
			return nil, err
		}
		chosen = &parser.Option{Name: shared.Name, Value: connection.Connector.Name}
	}
	if chosen == nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "option %q is required", connectorOption).At(name.Location).
			Hintf("Add, for example, WITH (connector = 'file', path = '...').")
	}
	spec, err := registry.Find(chosen.Value)
	if err != nil {
		return nil, pgerr.From(err).At(chosen.Name.Location)
	}
	return spec, nil
}

// defineConnector gives a new source, sink or connection its options, and takes their secrets out of its SQL.
func (n names) defineConnector(
	o *catalog.Object,
	spec *connectors.Spec,
	options []parser.Option,
	format *parser.Format,
) error {
	c := &catalog.Connector{Name: spec.Name, Identity: rand.Text()}
	o.Connector = c
	var formatOptions []parser.Option
	if format != nil {
		c.Envelope, c.Encoding, formatOptions = format.Envelope.Text, format.Encoding.Text, format.Options
	}
	_, options = takeOption(options, connectorOption)
	shown, formatShown, err := n.setLists(o, options, formatOptions)
	if err != nil {
		return err
	}
	isAsWritten := func(s parser.Option) bool { return slices.Contains(options, s) || slices.Contains(formatOptions, s) }
	shown, formatShown = slices.DeleteFunc(shown, isAsWritten), slices.DeleteFunc(formatShown, isAsWritten)
	if len(shown)+len(formatShown) > 0 {
		o.SQL = parser.Amend(o.SQL, shown, formatShown)
	}
	switch _, err := n.resolver().Resolve(o); {
	case err != nil || o.Kind == catalog.Connection:
		return atOption(err, slices.Concat(options, formatOptions))
	case format == nil && spec.Formatted:
		return pgerr.New(pgerr.InvalidObjectDefinition, "the connector %s needs a format", spec.Name).
			Hintf("Add, for example, FORMAT PLAIN ENCODE JSON.")
	case format != nil && !spec.Formatted:
		return pgerr.New(pgerr.InvalidObjectDefinition, "the connector %s takes no format", spec.Name).
			At(format.Envelope.Location)
	}
	return nil
}

// setLists is setOptions for both lists of an object.
func (n names) setLists(o *catalog.Object, with, format []parser.Option) (shown, formatShown []parser.Option, _ error) {
	withList, formatList, err := n.listsOf(o)
	if err == nil {
		shown, err = n.setOptions(withList, with)
	}
	if err == nil {
		formatShown, err = n.setOptions(formatList, format)
	}
	return shown, formatShown, err
}

func (n names) resolver() endpoint.Resolver {
	return endpoint.Resolver{Catalog: n.catalog, Key: n.engine.key}
}

// inClear gives a function a copy of an object that has all its options, and keeps their secrets out of its error.
func (n names) inClear(o *catalog.Object, use func(resolved *catalog.Object) error) error {
	resolved, err := n.resolver().Resolve(o)
	if err != nil {
		return err
	}
	return endpoint.Redact(resolved.Connector, use(resolved))
}

// checkOptions checks a resolved source, sink or connection, and touches nothing outside.
func checkOptions(o *catalog.Object) error {
	manifest, err := endpoint.Manifest(o)
	if err != nil {
		return err
	}
	if spec, _ := endpoint.Spec(o); spec.CheckOptions != nil {
		return spec.CheckOptions(o.Connector.Options)
	}
	if root := connectors.RootOption; o.Kind == catalog.Connection && declared(manifest, root).Path &&
		o.Connector.Options[root] == "" {
		return pgerr.New(pgerr.InvalidParameterValue, "option %q is required", root)
	}
	for name, value := range o.Connector.Options {
		if declared(manifest, name).Path && value != "" && !filepath.IsAbs(value) && !isInStore(value, o.Connector.Name) {
			return connectors.InvalidOption(name, value, "A path that is kept in a secret must be absolute.")
		}
	}
	switch _, err = endpoint.LimitsOf(o.Connector); {
	case err != nil:
	case o.Kind == catalog.Source:
		_, err = sourceSchema(o)
	case o.Kind == catalog.Sink:
		_, err = sink.New(o)
	}
	return err
}

// connect tries what a new object depends on, so that CREATE is where a wrong path or password shows.
func (x *execution) connect(o *catalog.Object) error {
	for _, id := range o.Inputs {
		if err := rejects.FirstStopped(x.now.Snapshot, x.catalog.Upstream(x.catalog.Object(id))); err != nil {
			return err
		}
	}
	x.warnOfUnsoundKey(o)
	if r := x.rehearsal(); r != nil && r.replaces(o) {
		return r.standIn(x, o)
	}
	if err := x.tryJob(o); err != nil || o.Connector == nil || x.checker() != nil {
		return err
	}
	return x.inClear(o, func(resolved *catalog.Object) (err error) {
		switch err = x.reach(resolved); {
		case err != nil:
		case o.Kind == catalog.Source:
			o.Connector.Start, err = x.trySource(resolved)
		case o.Kind == catalog.Sink:
			o.Connector.Start, err = x.trySink(resolved)
			o.Plan = resolved.Plan
		}
		return err
	})
}

// isOffline reports whether the session is one that only plans or rehearses what would reach outside.
func (s *Session) isOffline() bool { return s.checker() != nil || s.rehearsal() != nil }

// reach reports why the other side of a resolved object does not answer, if it does not.
func (x *execution) reach(o *catalog.Object) error {
	spec, err := endpoint.Spec(o)
	if err != nil || spec.CheckConnection == nil {
		return err
	}
	return x.await(func() error { return spec.CheckConnection(o.Connector.Options) })
}

// await calls a connector on another goroutine, so that the statement can be cancelled even if the call cannot.
func (x *execution) await(call func() error) error {
	outcome := make(chan error, 1)
	go func() { outcome <- fault.Call("a connector", call) }()
	select {
	case err := <-outcome:
		return err
	case <-x.ctx.Done():
		return context.Cause(x.ctx)
	}
}
