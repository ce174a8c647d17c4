package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var explainOptions = []connectors.Option{{Name: "format", OneOf: []string{"text", "json", "dot"}}}

func (p *planning) planExplain(stmt *parser.Explain) (plan, error) {
	for _, option := range stmt.Options {
		if option.Name.Text != "format" {
			return plan{}, pgerr.Unsupported("the EXPLAIN option %q", option.Name.Text).At(option.Name.Location)
		}
	}
	options, err := connectors.Resolve(explainOptions, optionValues(stmt.Options))
	if err != nil {
		return plan{}, atOption(err, stmt.Options)
	}
	root, err := p.planToExplain(stmt)
	if err != nil {
		return plan{}, err
	}
	var rows [][]string
	switch explanation := physical.Explain(root, p.catalog); options["format"] {
	case "json":
		rows = [][]string{{explanation.JSON()}}
	case "dot":
		rows = [][]string{{explanation.DOT()}}
	default:
		for _, line := range explanation.Text() {
			rows = append(rows, []string{line})
		}
	}
	return textPlan("EXPLAIN", []string{"QUERY PLAN"}, func(*execution) ([][]string, error) { return rows, nil }), nil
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
		return p.define(node, &catalog.Object{Kind: head.kind, Name: head.name.Relname, Access: catalog.Access{Owner: p.settings.Role}})
	}
	return nil, pgerr.Unsupported("EXPLAIN of this statement").Hintf("It has no plan.")
}
