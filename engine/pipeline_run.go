package engine

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
)

// runPipeline runs a saved pipeline once. Each sink's query is run as a SELECT would be, straight into the destination.
// So nothing is built, every table is read at one epoch, and a crash leaves nothing to clear up.
func (x *execution) runPipeline(saved *catalog.Object) (string, error) {
	const tag = "RUN PIPELINE"
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	statements, err := statementsOf(saved)
	if err != nil {
		return "", pgerr.From(withoutPosition(err)).Wheref("%s", saved)
	}
	before, settings := x.block.Save(), x.settings
	defer func() {
		x.block.Restore(before)
		x.settings = settings
	}()
	home := x.catalog.Object(saved.Parent)
	if err := x.enterScratch(home); err != nil {
		return "", err
	}
	// All is checked before anything is written.
	var exports []func() (int, error)
	for _, s := range statements {
		export, err := x.defineForRun(s, home)
		if err != nil {
			return "", pgerr.From(withoutPosition(err)).Wheref("%s of %s", s.Node, saved)
		}
		if export != nil {
			exports = append(exports, export)
		}
	}
	x.now.Catalog = x.catalog
	total := 0
	for _, export := range exports {
		rows, err := export()
		if err != nil {
			return "", withoutPosition(err)
		}
		total += rows
	}
	return fmt.Sprint(tag, " ", total), nil
}

func statementsOf(saved *catalog.Object) ([]pipeline.Statement, error) {
	spec, err := pipeline.Parse(saved.Spec)
	if err != nil {
		return nil, err
	}
	statements, problems := translateOnce(spec)
	if problems != nil {
		return nil, pipeline.Summary(problems)
	}
	if !slices.ContainsFunc(spec.Nodes, func(n *pipeline.Node) bool { return n.Type == pipeline.Sink }) {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the pipeline has no sink, so a run would do nothing")
	}
	return statements, nil
}

// defineForRun defines the object of a node. For a sink, it returns the function that fills the destination.
func (x *execution) defineForRun(s pipeline.Statement, home *catalog.Object) (export func() (int, error), _ error) {
	if props := s.Node.Props; props.Table && x.catalog.Find(home.ID, s.Node.Name) == nil && props.Connection == "" {
		if spec, _ := registry.Find(props.Connector); spec == nil || spec.Fleeting || spec.Posted {
			return nil, pgerr.New(pgerr.UndefinedTable, "table %q does not exist", s.Node.Name).
				Hintf("Deploy it first: a run could not fill it.")
		}
	}
	if s.Node.Type != pipeline.Sink {
		return nil, x.defineInScratch(s, home)
	}
	parsed, err := parser.Parse(s.SQL)
	if err != nil {
		return nil, err
	}
	x.statement = parsed[0]
	return x.defineExport(x.statement.Node.(*parser.CreateSink))
}

func (x *execution) defineExport(stmt *parser.CreateSink) (export func() (int, error), _ error) {
	o, err := x.newRelation("CREATE SINK", headOf(stmt))
	if err != nil {
		return nil, err
	}
	p := x.planning(x.catalog, x.statement)
	p.once, o.SQL, o.Zone = true, x.statement.Text, x.Zone().String()
	if _, err := p.defineSink(stmt, o); err != nil {
		return nil, err
	}
	for _, option := range stmt.Options {
		if name := option.Name.Text; name == endpoint.RateLimit || name == endpoint.Snapshot && option.Value != "true" {
			return nil, pgerr.Unsupported("the option %s in a pipeline that is run once", name)
		}
	}
	if err := x.refuseSharedFolder(o); err != nil {
		return nil, err
	}
	query, err := x.planning(x.catalog, x.statement).planSelect(stmt.Query)
	if err != nil {
		return nil, err
	}
	return func() (rows int, _ error) {
		err := x.inClear(o, func(resolved *catalog.Object) (err error) {
			rows, err = x.export(resolved, query)
			return err
		})
		if err != nil {
			return 0, pgerr.From(err).Wheref("%s", o)
		}
		x.notice(pgerr.New(pgerr.SuccessfulCompletion, "rows sent to %s: %d", o, rows))
		return rows, nil
	}, x.add(o)
}

// refuseSharedFolder keeps a run from putting a file after the one that a deployed sink goes on adding to, which would
// make old rows look like the newest.
func (x *execution) refuseSharedFolder(o *catalog.Object) error {
	place := func(c *catalog.Connector) [3]any {
		return [3]any{c.Name, c.Indirect.Connection, path.Clean(c.Options["path"])}
	}
	for _, other := range x.catalog.All() {
		if other.Kind == catalog.Sink && other.Parent != o.Parent && other.Name == o.Name &&
			other.Connector.Options["path"] != "" && place(other.Connector) == place(o.Connector) {
			return pgerr.New(pgerr.ObjectInUse, "a sink of this name is deployed, and writes to the same folder").
				Hintf("Give the saved pipeline's sink another name or path, or drop the deployed one.")
		}
	}
	return nil
}

// export writes the rows of a query to the destination of a resolved sink, which may be one that discards them.
func (x *execution) export(o *catalog.Object, query plan) (rows int, _ error) {
	destination, err := sink.New(o)
	if err != nil {
		return 0, err
	}
	x.emit = func(b *batch.Batch) error {
		if rows += b.Len(); destination == nil {
			return nil
		}
		return destination.Write(x.now.Epoch(), b)
	}
	fill := func() error {
		_, err := query.run(x)
		return err
	}
	if destination == nil {
		err = fill()
	} else {
		err = deliverOnce(x.ctx, destination, fill)
	}
	return rows, err
}

func deliverOnce(ctx context.Context, destination connectors.Sink, fill func() error) (err error) {
	if err := destination.Open(ctx, nil); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, destination.Close()) }()
	if err = fill(); err == nil {
		_, err = destination.Commit()
	}
	return err
}
