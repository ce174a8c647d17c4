package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/connectors/kafka"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func engineOf(r endpoint.Resolver, connection catalog.ID) (*flink.Engine, error) {
	resolved, err := r.Resolve(r.Catalog.Object(connection))
	if err != nil {
		return nil, err
	}
	return flink.NewEngine(resolved.Connector.Options)
}

// ReaderOf says how the rows of a source can get to a cluster, and for a topic which that is. Flink reads it only if
// there is nothing to its options but where it is, and no secret would have to be handed over.
func ReaderOf(r endpoint.Resolver, source *catalog.Object, cluster catalog.ID) (_ script.Reader, topic string) {
	resolved, err := r.Resolve(source)
	engine, unknown := engineOf(r, cluster)
	if err != nil || unknown != nil {
		return script.Relay, ""
	}
	c := resolved.Connector
	manifest, _ := endpoint.Manifest(source) // it has been resolved by that
	options := maps.Clone(c.Options)
	for _, option := range manifest {
		if options[option.Name] == option.Default {
			delete(options, option.Name)
		}
	}
	switch path := c.Options["path"]; {
	case c.Envelope != "plain" || c.Encoding != "json" || len(c.FormatOptions) > 0:
	case c.Name == file.Connector.Name && file.IsPlain(options) && engine.Reaches(c.Options) &&
		!strings.HasSuffix(path, ".gz") && !strings.HasSuffix(path, ".zst"):
		return script.Files, ""
	case c.Name == kafka.Connector.Name && len(c.Revealed) == 0 && !c.Paused && kafka.IsPlain(options):
		return script.Topic, c.Options["topic"]
	}
	return script.Relay, ""
}

// Try has the cluster plan the job of a remote view or sink, and run nothing.
func Try(ctx context.Context, r endpoint.Resolver, o *catalog.Object) error {
	engine, err := engineOf(r, o.Remote.Engine)
	if err != nil {
		return err
	}
	d, err := deploymentOf(r, o)
	for _, in := range d.Script.Inputs {
		if err == nil && in.Reader == script.Files {
			err = checkFiles(ctx, r, r.Catalog.Object(in.Source))
		}
	}
	if err == nil {
		err = engine.Try(ctx, d)
	}
	if _, hasCode := errors.AsType[*pgerr.Error](err); err == nil || hasCode || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	refusal := pgerr.New(pgerr.FeatureNotSupported, "the cluster cannot run %s: %v", o, err)
	if slices.ContainsFunc(d.Script.Inputs, func(in script.Input) bool { return in.Reader == script.Topic }) {
		return refusal.Hintf("Give the cluster Flink's Kafka connector, or have Millrace read with relay_sources = true.")
	}
	return refusal.Hintf("Put EXPLAIN before the statement to see the Flink SQL.")
}

func checkFiles(ctx context.Context, r endpoint.Resolver, source *catalog.Object) error {
	resolved, err := r.Resolve(source)
	if err != nil {
		return err
	}
	roster, err := file.NewRoster(ctx, resolved.Connector.Options)
	if err == nil {
		defer roster.Close()
		err = roster.Check()
	}
	return endpoint.Redact(resolved.Connector, err)
}

// deploymentOf returns the first epoch of the job of a remote view or sink.
func deploymentOf(r endpoint.Resolver, o *catalog.Object) (flink.Deployment, error) {
	root, err := physical.Decode(o.Plan)
	if err != nil {
		return flink.Deployment{}, err
	}
	d := flink.Deployment{
		Identity: o.Remote.Identity, Name: "millrace: " + o.NameIn(r.Catalog.Object(o.Parent)), Epoch: 1,
		Script: root.Remote().Op.(*physical.Remote).Script, Parallelism: o.Remote.Parallelism,
	}
	for i, in := range d.Script.Inputs {
		source := r.Catalog.Object(in.Source)
		if source == nil {
			continue
		}
		for _, c := range source.Columns {
			if c.Generated == nil && c.Include == "" && !c.Hidden {
				d.Script.Inputs[i].Keys = append(d.Script.Inputs[i].Keys, c.Name)
			}
		}
		if in.Reader == script.Topic {
			if source, err = r.Resolve(source); err != nil {
				return d, err
			}
			servers := parser.QuoteString(kafka.Servers(source.Connector.Options))
			d.Script.Inputs[i].Table = strings.Replace(in.Table, script.Servers, servers, 1)
		}
	}
	return d, nil
}
