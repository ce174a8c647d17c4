package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// explanation is what the options of EXPLAIN ask for.
type explanation struct {
	format          string
	analyze, timing bool
}

var explainFormat = connectors.Option{Name: "format", OneOf: []string{"text", "json", "dot"}}

func explanationOf(options []parser.Option) (e explanation, _ error) {
	format, others := partitionOptions(options, explainFormat.Name)
	resolved, err := connectors.Resolve([]connectors.Option{explainFormat}, optionValues(format))
	e.format, e.timing = resolved[explainFormat.Name], true
	for _, option := range others {
		on, invalid := types.ParseBool(option.Value)
		switch name := option.Name.Text; {
		case !slices.Contains([]string{"analyze", "timing", "costs", "verbose", "buffers", "summary"}, name),
			on && name != "analyze" && name != "timing":
			return e, pgerr.Unsupported("the EXPLAIN option %q", name).At(option.Name.Location)
		case invalid != nil:
			return e, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", name).At(option.Name.Location)
		case name == "analyze":
			e.analyze = on
		case name == "timing":
			e.timing = on
		}
	}
	return e, atOption(err, options)
}

func (e explanation) rows(tree *physical.Explanation) (rows [][]string) {
	switch e.format {
	case "json":
		return [][]string{{tree.JSON()}}
	case "dot":
		return [][]string{{tree.DOT()}}
	}
	for _, line := range tree.Text() {
		rows = append(rows, []string{line})
	}
	return rows
}

func (p *planning) planExplain(stmt *parser.Explain) (plan, error) {
	e, err := explanationOf(stmt.Options)
	if err != nil {
		return plan{}, err
	}
	root, err := p.planToExplain(stmt)
	if err != nil {
		return plan{}, err
	}
	explain := func(*execution) (*physical.Explanation, error) { return physical.Explain(root, p.catalog), nil }
	if e.analyze {
		explain, err = p.analyzer(stmt, root, e.timing)
	}
	return textPlan("EXPLAIN", []string{"QUERY PLAN"}, func(x *execution) ([][]string, error) {
		tree, err := explain(x)
		if err != nil {
			return nil, err
		}
		return e.rows(tree), nil
	}), err
}

// analyzer plans EXPLAIN ANALYZE, which runs a query, or asks the dataflow about a view or sink.
func (p *planning) analyzer(
	stmt *parser.Explain, root *physical.Node, timing bool,
) (func(*execution) (*physical.Explanation, error), error) {
	measure := func(x *execution) (*physical.Node, physical.Profile, error) {
		profile, err := x.profile(root)
		return root, profile, err
	}
	if _, isQuery := stmt.Node.(*pg.SelectStmt); stmt.Node == nil {
		o, _ := p.relationOfKind(stmt.Name, catalog.Kind(stmt.Kind)) // it has just been found
		measure = func(x *execution) (*physical.Node, physical.Profile, error) { return x.profileRunning(o) }
	} else if !isQuery || p.locking != nil {
		return nil, pgerr.Unsupported("EXPLAIN ANALYZE of a statement that writes, locks or creates").
			Hintf("It takes a query, MATERIALIZED VIEW name or SINK name.")
	}
	return func(x *execution) (*physical.Explanation, error) {
		ran, profile, err := measure(x)
		if err != nil {
			return nil, err
		}
		for _, usage := range profile {
			if !timing {
				usage.Time = 0
			}
		}
		tree := physical.Explain(ran, x.catalog)
		tree.Annotate(ran, profile)
		return tree, nil
	}, nil
}

// profile runs a one-shot plan, and throws its rows away.
func (x *execution) profile(root *physical.Node) (physical.Profile, error) {
	if err := x.mayCountInputs(root); err != nil {
		return nil, err
	}
	x.block.queried = true
	x.block.Pin(&x.now)
	r := &reading{execution: x, txn: x.block.Txn}
	q := exec.Query{Env: x.env, Scan: r.scan, Memory: &x.memory, Profile: physical.Profile{}}
	return q.Profile, q.Run(x.ctx, root, func(*batch.Batch) error { return nil })
}

// mayCountInputs keeps a role from counting rows that a view or function hides from it, by a filter of its choice.
func (x *execution) mayCountInputs(root *physical.Node) (err error) {
	root.Walk(func(n *physical.Node) {
		if scan, ok := n.Op.(*physical.Scan); ok && err == nil && scan.Object.Kind != catalog.System {
			err = x.actor().Need(x.catalog.Whole(scan.Object), catalog.Select)
		}
	})
	if err != nil {
		return pgerr.From(err).Detailf("EXPLAIN ANALYZE counts the rows of all that a query reads.")
	}
	return nil
}

func (x *execution) profileRunning(o *catalog.Object) (*physical.Node, physical.Profile, error) {
	if x.block.Creates(o) {
		return nil, nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s does not run until it is committed", o)
	}
	if x.engine.options.Bounded {
		if err := x.engine.catchUp(x.ctx); err != nil {
			return nil, nil, err
		}
	}
	root, profile, err := x.engine.clock.Profile(x.ctx, o)
	if err == nil {
		// It is explained by the catalog, which must have the same plan.
		if err = x.catchUpDefinitions(); err == nil && !x.catalog.Has(o) {
			err = txn.ErrReshaped
		}
	}
	return root, profile, err
}

func (p *planning) planToExplain(stmt *parser.Explain) (*physical.Node, error) {
	switch node := stmt.Node.(type) {
	case nil:
		o, err := p.relationOfKind(stmt.Name, catalog.Kind(stmt.Kind))
		if err == nil {
			err = p.actor().Need(o, catalog.Select)
		}
		if err != nil {
			return nil, err
		}
		if o.Plan != nil {
			return physical.Decode(o.Plan)
		}
	case *pg.SelectStmt:
		q, err := p.Query(node)
		if err != nil {
			return nil, err
		}
		return p.oneShot(q), nil
	case *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt:
		w, _, err := p.bindWrite(node)
		if err != nil {
			return nil, err
		}
		return p.oneShot(w.Rows), nil
	case *parser.CreateTable, *parser.CreateView, *parser.CreateSink:
		head := headOf(node)
		o := &catalog.Object{Kind: head.kind, Name: head.name.Relname}
		o.Owner = p.settings.Role
		return p.define(node, o)
	}
	return nil, pgerr.Unsupported("EXPLAIN of this statement").Hintf("It has no plan.")
}
