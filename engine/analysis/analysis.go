// Package analysis says what a script or a pipeline spec would do, without doing it: its graph, each node's columns,
// its errors, and how it differs from what is deployed.
package analysis

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/reconcile"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
	"github.com/millrace-db/millrace/sql/types"
)

// Report is the result of mr_catalog.analyse. console/openapi.json describes its JSON.
type Report struct {
	Valid  bool      `json:"valid"`
	Errors []Problem `json:"errors"`
	Nodes  []Node    `json:"nodes"`
	Edges  []Edge    `json:"edges"`
	// SQL is what a spec translates to, and Deploy what it takes to get there from what is deployed.
	SQL    string   `json:"sql,omitempty"`
	Deploy []string `json:"deploy,omitzero"`
}

// Problem is an error. In a script it has a position, which counts characters from 1, and in a spec mostly a node.
type Problem struct {
	SQLState pgerr.Code `json:"sqlstate"`
	Message  string     `json:"message"`
	Detail   string     `json:"detail,omitempty"`
	Hint     string     `json:"hint,omitempty"`
	Position int        `json:"position,omitempty"`
	Node     string     `json:"node,omitempty"`
}

// Node is an object that is declared or read, or a statement that returns rows.
type Node struct {
	// ID is that in the spec, or else the object's kind and full name.
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name,omitempty"`
	// Change is empty for a statement, and Unchanged says that it is "keep".
	Change    reconcile.Action `json:"change,omitempty"`
	Unchanged bool             `json:"unchanged"`
	Notes     []string         `json:"notes,omitempty"`
	Losses    []string         `json:"losses,omitempty"`
	Fields    []Field          `json:"fields"`
}

// Field is a column, as in an Arrow schema.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
	SQLType  string `json:"sqlType"`
}

// Edge says that one node is read by another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type analyser struct {
	Report
	draft           reconcile.Draft
	before, catalog *catalog.Catalog
	outcomes        map[catalog.ID]reconcile.Outcome
	// ids has that of each object's node, and placed the objects that have one, in order.
	ids    map[catalog.ID]string
	placed []*catalog.Object
}

// Analyse takes a script or a spec.
func Analyse(draft reconcile.Draft, text string) Report {
	a := &analyser{draft: draft, before: draft.Catalog()}
	a.outcomes, a.ids = map[catalog.ID]reconcile.Outcome{}, map[catalog.ID]string{}
	a.Errors, a.Nodes, a.Edges = []Problem{}, []Node{}, []Edge{}
	if pipeline.IsSpec(text) {
		a.spec(text)
	} else {
		a.script(text)
	}
	a.connect()
	if a.Valid = len(a.Errors) == 0; !a.Valid {
		a.Deploy = nil
	}
	return a.Report
}

func (a *analyser) try(script string) []reconcile.Finding {
	findings, plan := reconcile.Analyse(a.draft, script)
	a.catalog = a.draft.Catalog()
	if plan.Refusal != nil {
		a.Errors = append(a.Errors, problemOf(plan.Refusal, "", ""))
	}
	for _, outcome := range plan.Outcomes {
		a.outcomes[outcome.Object] = outcome
	}
	if plan.Steps != nil || !slices.ContainsFunc(findings, func(f reconcile.Finding) bool { return f.Object == nil }) {
		a.Deploy = []string{}
	}
	for _, step := range plan.Steps {
		a.Deploy = append(a.Deploy, step.SQL)
	}
	return findings
}

func (a *analyser) script(text string) {
	for i, f := range a.try(text) {
		switch {
		case f.Err != nil:
			a.Errors = append(a.Errors, problemOf(f.Err, text, ""))
		case f.Object != nil:
			a.place(f.Object, "")
		case f.Columns != nil:
			n := Node{ID: "statement " + strconv.Itoa(i+1), Kind: "query", Fields: []Field{}}
			for _, c := range f.Columns {
				n.Fields = append(n.Fields, a.field(c, true))
			}
			a.Nodes = append(a.Nodes, n)
		}
	}
}

func (a *analyser) spec(text string) {
	spec, err := pipeline.Parse(text)
	if err != nil {
		a.Errors = append(a.Errors, problemOf(pgerr.From(err), text, ""))
		return
	}
	statements, problems := spec.Translate()
	for _, p := range problems {
		a.Errors = append(a.Errors, problemOf(p.Err, "", p.Node))
	}
	a.SQL = pipeline.Script(statements)
	findings := a.try(a.SQL)
	for _, n := range spec.Nodes {
		a.placeExisting(n)
	}
	for i, f := range findings {
		if id := statements[i].Node.ID; f.Err != nil {
			a.Errors = append(a.Errors, problemOf(f.Err, "", id))
		} else if f.Object != nil {
			a.place(f.Object, id)
		}
	}
}

// placeExisting is for a node that only names a relation.
func (a *analyser) placeExisting(n *pipeline.Node) {
	name, err := parser.ParseRelation(n.Props.Relation)
	if err != nil { // Either it names none, or the translation has said so.
		return
	}
	if o, err := a.draft.Relation(name); err != nil {
		a.Errors = append(a.Errors, problemOf(pgerr.From(err), "", n.ID))
	} else {
		a.place(o, n.ID)
	}
}

// problemOf keeps the position if it is given the text.
func problemOf(e *pgerr.Error, text, node string) Problem {
	return Problem{e.Code, e.Message, e.Detail, e.Hint, e.CharacterIn(text), node}
}

// place gives an object a node, unless it has one, and returns the id of that.
func (a *analyser) place(o *catalog.Object, id string) string {
	if known, ok := a.ids[o.ID]; ok {
		return known
	}
	n := Node{ID: id, Kind: string(o.Kind), Name: o.Name, Change: reconcile.Keep, Fields: []Field{}}
	if parent := a.catalog.Object(o.Parent); parent != nil && parent.Kind == catalog.Schema {
		n.Schema = parent.Name
	}
	if id == "" {
		n.ID = string(o.Kind) + " " + spell.Printer{Catalog: a.catalog}.Identity(o)
	}
	if outcome, ok := a.outcomes[o.ID]; ok {
		n.Change, n.Notes, n.Losses = outcome.Action, outcome.Notes, outcome.Losses
	}
	n.Unchanged = n.Change == reconcile.Keep
	for _, c := range o.Columns {
		if !c.Hidden {
			n.Fields = append(n.Fields, a.field(c.Column, !c.NotNull))
		}
	}
	a.Nodes, a.placed, a.ids[o.ID] = append(a.Nodes, n), append(a.placed, o), n.ID
	return n.ID
}

func (a *analyser) field(c types.Column, nullable bool) Field {
	return Field{c.Name, fmt.Sprint(batch.ArrowType(c.Type)), nullable, spell.Printer{Catalog: a.catalog}.Type(c.Type)}
}

// connect adds the edges, and nodes for what the declarations read or have an effect on.
func (a *analyser) connect() {
	if a.catalog == nil {
		return
	}
	for _, o := range a.catalog.All() {
		if _, affected := a.outcomes[o.ID]; affected && o.Flows() {
			a.place(o, "")
		}
	}
	for _, o := range a.placed {
		for _, input := range a.catalog.Tributaries(o) {
			a.Edges = append(a.Edges, Edge{a.place(input, ""), a.ids[o.ID]})
		}
	}
	for _, o := range a.before.All() {
		if a.outcomes[o.ID].Action == reconcile.Drop {
			a.catalog = a.before // It has names only there.
			a.place(o, "")
		}
	}
}
