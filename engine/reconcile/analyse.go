package reconcile

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Finding is what a statement of a script comes to.
type Finding struct {
	// Offset is where it starts in the script, and the position of Err is in the script too.
	Offset int
	Err    *pgerr.Error
	// Object is what it declares, as the whole script leaves that. Columns are what it returns.
	Object  *catalog.Object
	Columns []types.Column
}

// Analyse tries each statement of any script in turn, and goes on after one that fails. An object that exists is
// changed into what is declared, and none is dropped for not being declared. The plan has no steps unless the whole
// script is declarations that work.
func Analyse(draft Draft, script string) ([]Finding, *Plan) {
	r := &reconciler{Draft: draft, named: map[string][]*declaration{}, claimed: map[catalog.ID]*declaration{}}
	before := draft.Catalog()
	statements, findings := r.readAny(script)
	isWhole := true
	var failed []string
	for i, d := range statements {
		f := &findings[i]
		if f.Err == nil {
			f.Columns, f.Err = r.try(d)
		}
		isWhole = isWhole && f.Err == nil && d.name != nil
		isEcho := func(name string) bool {
			return f.Err.Code == pgerr.UndefinedTable && strings.Contains(f.Err.Message, `"`+name+`"`)
		}
		if f.Err == nil {
			continue
		}
		if slices.ContainsFunc(failed, isEcho) {
			f.Err = nil
		}
		if d.name != nil {
			failed = append(failed, d.name.Relname)
		}
	}
	// What had to make way for a later declaration comes back.
	for i, d := range statements {
		if isWhole && d.kind != catalog.Index && r.existing(d) == nil {
			_, findings[i].Err = r.try(d)
			isWhole = findings[i].Err == nil
		}
	}
	for i, d := range statements {
		if d.name != nil && findings[i].Err == nil && !slices.Contains(failed, d.name.Relname) {
			findings[i].Object = r.existing(d)
		}
	}
	return findings, r.conclude(before, isWhole)
}

// readAny is read for any script. A statement that is no declaration has no name.
func (r *reconciler) readAny(script string) (statements []*declaration, findings []Finding) {
	var settings []parser.Statement
	for _, piece := range parser.Split(script) {
		d, f := &declaration{offset: int(piece.Offset), settings: settings}, Finding{Offset: int(piece.Offset)}
		parsed, err := parser.Parse(piece.Text)
		if err == nil && len(parsed) == 0 {
			continue
		}
		if err != nil {
			f.Err = pgerr.From(d.blame(err))
		} else if d.Statement = parsed[0]; r.declare(d) != nil {
			d.name = nil
		}
		if _, sets := d.Node.(*pg.VariableSetStmt); sets && r.attempt(func() error { return r.Run(d.Statement) }) == nil {
			settings = append(slices.Clip(settings), d.Statement)
		}
		statements, findings = append(statements, d), append(findings, f)
	}
	return statements, findings
}

func (r *reconciler) try(d *declaration) (columns []types.Column, _ *pgerr.Error) {
	err := r.attempt(func() (err error) {
		if d.name != nil {
			clear(r.claimed) // A script may well declare something again.
			return r.claim(d)
		}
		before := r.Catalog()
		if err = r.adopt(d); err == nil {
			columns, err = r.Check(d.Statement)
		}
		r.noteEffects(before)
		return err
	})
	if err != nil {
		return nil, pgerr.From(d.blame(err))
	}
	return columns, nil
}

// noteEffects lets the report tell what a statement that is no declaration has done to the objects that there were.
func (r *reconciler) noteEffects(before *catalog.Catalog) {
	for _, o := range before.All() {
		switch r.Catalog().Object(o.ID) {
		case o:
		case nil:
			r.steps = append(r.steps, step{subjects: []catalog.ID{o.ID}, action: Drop})
		default:
			r.steps = append(r.steps, step{subjects: []catalog.ID{o.ID}, action: Alter})
		}
	}
}

func (r *reconciler) conclude(before *catalog.Catalog, isWhole bool) *Plan {
	var err error
	if isWhole {
		if err = r.keepPauses(before); err == nil {
			err = r.keepAccess(before)
		}
	}
	plan := r.report(before)
	if err != nil {
		plan.Refusal = pgerr.From(err)
	}
	if err != nil || !isWhole {
		plan.Steps = nil
	}
	return plan
}
