package engine

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	cluster "github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/planner/flink"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const parallelismOption, relayOption = "parallelism", "relay_sources"

// placementOptions say where the query of a view or sink runs.
var placementOptions = []connectors.Option{
	{Name: parser.EngineOption}, {Name: parallelismOption}, {Name: relayOption, OneOf: []string{"true", "false"}},
}

// takePlacement parts those options from the others, but for any that a connector's manifest claims.
func takePlacement(options []parser.Option, manifest []connectors.Option) (placing, others []parser.Option) {
	var names []string
	for _, option := range placementOptions {
		if declared(manifest, option.Name).Name == "" {
			names = append(names, option.Name)
		}
	}
	return partitionOptions(options, names...)
}

// place gives a view or sink its engine, if the options name one, and returns the others. One that is being planned
// again has it already.
func (p *planning) place(
	o *catalog.Object, options []parser.Option, manifest []connectors.Option,
) ([]parser.Option, error) {
	placing, others := takePlacement(options, manifest)
	if placing == nil || o.Remote != nil {
		return others, nil
	}
	values, err := connectors.Resolve(placementOptions, optionValues(placing))
	if err != nil {
		return nil, atOption(err, options)
	}
	engine, _ := takeOption(placing, parser.EngineOption)
	switch first := placing[0].Name; {
	case engine == nil:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "option %q is only for a %s with an engine", first.Text, o.Kind).
			At(first.Location).Hintf("Name a connection of type flink with engine = ..., or leave it out.")
	case engine.Object == nil || engine.Secret:
		return nil, atOption(connectors.InvalidOption(parser.EngineOption, engine.Value, "Name a connection."), options)
	case p.once:
		return nil, pgerr.Unsupported("running a sink that has an engine only once").At(engine.Name.Location)
	}
	r := &catalog.Remote{Identity: rand.Text(), RelaysSources: values[relayOption] == "true"}
	if r.Engine, err = p.connectionFor(optionList{connects: cluster.Connection.Name}, *engine); err != nil {
		return nil, pgerr.From(err).At(engine.Object.Location)
	}
	if option, _ := takeOption(placing, parallelismOption); option != nil {
		r.Parallelism, err = parallelismOf(*option)
	}
	if p.rehearsal() == nil { // A test gets the same rows from the embedded engine.
		o.Remote = r
	}
	return others, atOption(err, options)
}

// parallelismOf returns 0 for DEFAULT.
func parallelismOf(option parser.Option) (int, error) {
	n, err := strconv.Atoi(option.Value)
	if option.Text != "" && (err != nil || n < 1 || n > cluster.MaxParallelism) {
		return 0, connectors.InvalidOption(parallelismOption, option.Value,
			fmt.Sprintf("Give a whole number from 1 to %d.", cluster.MaxParallelism))
	}
	return n, nil
}

func notWithEngine(option string) error {
	return &connectors.OptionError{Name: option, Err: pgerr.Unsupported("option %q together with an engine", option)}
}

// remotely optimizes a query for its object's engine, and takes the sources that this will read out of the inputs.
func (p *planning) remotely(q logical.Query, zone *time.Location, o *catalog.Object) (logical.Query, error) {
	q, err := optimize.Remote(q, zone)
	if err != nil {
		return q, err
	}
	o.Remote = new(*o.Remote)
	o.Remote.Reads = nil
	q, err = flink.Translate(q, zone, func(source *catalog.Object) (reader script.Reader, topic string) {
		if o.Remote.RelaysSources {
			return script.Relay, ""
		}
		if reader, topic = remote.ReaderOf(p.resolver(), source, o.Remote.Engine); reader != script.Relay {
			o.Remote.Reads = append(o.Remote.Reads, source.ID)
		}
		return reader, topic
	})
	o.Inputs = nil
	for _, scan := range q.Root.Inputs() {
		o.Inputs = append(o.Inputs, scan.(*logical.Scan).Relation.ID)
	}
	return q, err
}

// alterView runs ALTER MATERIALIZED VIEW with PAUSE, RESUME or SET.
func (x *execution) alterView(old *catalog.Object, stmt *parser.Alter) error {
	switch {
	case old.Remote != nil:
		_, rest, err := x.alterPlacement(old, stmt)
		if rest == nil || err != nil {
			return err
		}
		stmt = rest
	case stmt.Pause:
		return pgerr.Unsupported("pausing a materialized view that has no engine").At(stmt.Name.Location).
			Hintf("It is always as fresh as its inputs. Pause its sources instead.")
	case stmt.Options == nil:
		return x.resumeView(old)
	}
	name := stmt.Options[0].Name
	return pgerr.Unsupported("changing option %q of this materialized view", name.Text).At(name.Location).
		Hintf("Use CREATE OR REPLACE MATERIALIZED VIEW.")
}

// alterPlacement does the part of an ALTER that is for the job of a remote view or sink. It returns the object as that
// leaves it, and the rest of the statement, if there is any.
func (x *execution) alterPlacement(old *catalog.Object, stmt *parser.Alter) (*catalog.Object, *parser.Alter, error) {
	o, rest := *old, *stmt
	o.Remote = new(*old.Remote)
	if err := x.actor().Need(x.catalog.Object(o.Remote.Engine), catalog.Usage); err != nil && !stmt.Pause {
		return nil, nil, err
	}
	if stmt.Options == nil {
		switch {
		case old.Kind == catalog.Sink:
			if !stmt.Pause && old.Remote.Detached { // It can still deliver its backlog.
				x.warn(errDetached(old))
			}
			return old, stmt, nil
		case !stmt.Pause && old.Remote.Detached:
			return nil, nil, errDetached(old)
		case !stmt.Pause && x.hasFailed(old):
			return nil, nil, errNewJob(old)
		}
		o.Remote.Paused = stmt.Pause
		return &o, nil, x.redefine(old, &o)
	}
	var placing []parser.Option
	placing, rest.Options = takePlacement(stmt.Options, nil)
	for _, option := range placing {
		var err error
		if o.Remote.Parallelism, err = parallelismOf(option); option.Name.Text != parallelismOption {
			err = cannotChange(old, option.Name.Text)
		}
		if err != nil {
			return nil, nil, atOption(err, placing)
		}
	}
	if o.SQL = parser.Amend(o.SQL, placing, nil); rest.Options == nil {
		return &o, nil, x.redefine(old, &o)
	}
	return &o, &rest, x.redefine(old, &o)
}

// keepsReaders refuses a change to a source that the jobs which read it themselves could not follow.
func (x *execution) keepsReaders(source *catalog.Object) error {
	reader := x.catalog.Any(func(o *catalog.Object) bool {
		if o.Remote == nil || !slices.Contains(o.Remote.Reads, source.ID) {
			return false
		}
		way, _ := remote.ReaderOf(x.resolver(), x.catalog.Object(source.ID), o.Remote.Engine)
		return way == script.Relay
	})
	if reader == nil {
		return nil
	}
	return pgerr.Unsupported("this change to %s, which Flink reads for %s,", source, reader).
		Hintf("Create that with %s = true.", relayOption)
}
