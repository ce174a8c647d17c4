package engine

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// createRelation runs CREATE TABLE, SOURCE, MATERIALIZED VIEW or SINK. The relation is built at commit.
func (x *execution) createRelation(node any) (string, error) {
	head := headOf(node)
	tag := "CREATE " + strings.ToUpper(string(head.kind))
	if replaced, err := x.replaceIfThere(tag, head, node); replaced || err != nil {
		return tag, err
	}
	o, err := x.newRelation(tag, head)
	if o == nil {
		return tag, err
	}
	if stmt, ok := node.(*parser.CreateTable); ok && stmt.Source != nil {
		return tag, x.createFedTable(stmt, o)
	}
	p := x.planning(x.catalog, x.statement)
	root, err := p.define(node, o)
	if err != nil {
		return "", err
	}
	if err := p.NoteUses(o); err != nil {
		return "", err
	}
	if err := x.connect(o); err != nil {
		return "", err
	}
	x.noticeGrowth(o, root)
	if stmt, ok := node.(*parser.CreateTable); ok {
		return tag, x.addTable(stmt, o)
	}
	return tag, x.add(o)
}

// newRelation returns a relation with only its name, or nil if there is an error or it is to be skipped.
func (x *execution) newRelation(command string, head head) (*catalog.Object, error) {
	if err := x.mayWrite(command); err != nil {
		return nil, err
	}
	schema, err := x.schemaToCreateIn(head.name)
	if err != nil {
		return nil, err
	}
	if x.catalog.Find(schema.ID, head.name.Relname) != nil {
		return nil, x.skipIf(head.ifNotExists, duplicateRelation(head.name.Relname))
	}
	return x.newObject(head.kind, schema.ID, head.name.Relname), nil
}

func duplicateRelation(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateTable, "relation %q already exists", name)
}

// add gives the transaction a new object, which the rest of the statement sees.
func (x *execution) add(o *catalog.Object) error {
	return x.apply(catalog.Change{Added: []*catalog.Object{o}})
}

// apply is add for any change.
func (x *execution) apply(change catalog.Change) (err error) {
	x.block.Define(change)
	x.catalog, err = x.catalog.Apply(change)
	return err
}

// head is what every CREATE of a relation starts with.
type head struct {
	kind        catalog.Kind
	name        *pg.RangeVar
	ifNotExists bool
}

func headOf(node any) head {
	switch stmt := node.(type) {
	case *parser.CreateTable:
		return head{catalog.Table, stmt.Definition.Relation, stmt.Definition.IfNotExists}
	case *parser.CreateSource:
		return head{catalog.Source, stmt.Name, stmt.IfNotExists}
	case *parser.CreateView:
		return head{catalog.View, stmt.Name, stmt.IfNotExists}
	case *parser.CreateSink:
		return head{catalog.Sink, stmt.Name, stmt.IfNotExists}
	}
	return head{}
}

// skipIf turns an error into a notice under IF EXISTS or IF NOT EXISTS.
func (x *execution) skipIf(lenient bool, err *pgerr.Error) error {
	if !lenient {
		return err
	}
	x.notice(pgerr.New(pgerr.SuccessfulCompletion, "%s, skipping", err.Message))
	return nil
}

// define fills in a new relation from its statement, touching nothing outside. It returns the relation's
// plan, if it has one.
func (p *planning) define(node any, o *catalog.Object) (root *physical.Node, err error) {
	o.SQL, o.Zone = p.statement.Text, p.Zone().String()
	if o.Kind == catalog.View || o.Kind == catalog.Sink {
		o.Path = p.pathNames()
	}
	switch stmt := node.(type) {
	case *parser.CreateTable:
		root, err = p.defineTable(stmt, o)
	case *parser.CreateSource:
		return nil, p.defineSource(stmt, o)
	case *parser.CreateView:
		root, err = p.defineView(stmt, o)
	case *parser.CreateSink:
		root, err = p.defineSink(stmt, o)
	}
	if err == nil {
		o.LooksUp = physical.LookedUp(root)
		o.Plan, err = physical.Encode(root)
	}
	return root, err
}

var viewOptions = []connectors.Option{
	{Name: "on_error", OneOf: []string{"fail", "skip"}},
	{Name: retentionOption},
	{Name: historyOption},
	lostHistory,
}

func (p *planning) defineView(stmt *parser.CreateView, view *catalog.Object) (*physical.Node, error) {
	others, err := p.place(view, stmt.Options, nil)
	if err != nil {
		return nil, err
	}
	options, err := connectors.Resolve(slices.Concat(viewOptions, placementOptions), optionValues(others))
	if err == nil {
		err = setKeeping(view, options)
	}
	if err == nil && view.Remote != nil && view.Forgets() {
		err = notWithEngine(retentionOption)
	}
	if err != nil {
		return nil, atOption(err, stmt.Options)
	}
	q, err := p.standing(stmt.Query, stmt.Columns, stmt.OnClose, view)
	if err != nil {
		return nil, err
	}
	root := physical.View(q, view, p.catalog)
	if root == nil {
		return nil, atOption(errNothingToRetainBy, stmt.Options)
	}
	listens := false
	root.Walk(func(n *physical.Node) {
		scan, ok := n.Op.(*physical.Scan)
		listens = listens || ok && scan.Relation == catalog.Rejections.ID
	})
	forgets := func(id catalog.ID) bool { return p.catalog.Object(id).Forgets() }
	view.Historic = physical.IsHistoric(root) || listens || view.Forgets() || slices.ContainsFunc(view.Inputs, forgets) ||
		view.Remote != nil
	// A failing row in a table can be corrected, but one from a source would fail the view for ever.
	isSource := func(o *catalog.Object) bool {
		return o.Kind == catalog.Source || p.isFixture(o) || o.Remote != nil && o.Remote.Reads != nil
	}
	fromSource := listens || slices.ContainsFunc(p.catalog.Upstream(view), isSource)
	view.SkipErrors = options["on_error"] == "skip" || options["on_error"] == "" && fromSource
	return root, nil
}

// standing plans the query of a view or sink. If it has EMIT ON WINDOW CLOSE, onClose says where.
func (p *planning) standing(
	stmt *pg.SelectStmt,
	names []parser.Name,
	onClose *int32,
	o *catalog.Object,
) (logical.Query, error) {
	q, err := p.Standing(stmt, names, o)
	if q.OnClose = onClose != nil; err != nil {
		return q, err
	}
	zone, err := types.LoadZone(o.Zone)
	if err != nil {
		return q, err
	}
	if o.Remote != nil {
		q, err = p.remotely(q, zone, o)
	} else {
		q, err = optimize.Standing(q, zone)
	}
	if refusal, ok := errors.AsType[optimize.NeverCloses](err); ok {
		return q, refusal.Reason.At(*onClose)
	}
	return q, err
}
