// Package reconcile works out the statements that turn a database into what a script declares.
//
// It knows no rule of what can be changed in place. It tries statements on a Draft, and keeps those that work. To see
// whether an object is as declared, it moves the object aside, runs the declaration, compares what the two mean, and
// goes back. So the text of a declaration never counts, and nor does how the object came to be as it is.
package reconcile

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Draft is a transaction that never commits, sees no rows, and holds up no other.
type Draft interface {
	// Catalog returns the definitions as they are now.
	Catalog() *catalog.Catalog
	// Run runs a statement, and Define makes a change that none could. After an error the draft must be restored.
	Run(parser.Statement) error
	Define(catalog.Change) error
	// Check is Run for a statement that is no declaration. Unless that defines something it is only planned, and the
	// columns that it would return, if any, are the result.
	Check(parser.Statement) ([]types.Column, error)
	// Save returns a function that undoes all that is done from now on, SET included.
	Save() (restore func())
	// Blank returns an object with no more than the kind, schema, name and signature that a CREATE would give it.
	Blank(kind catalog.Kind, name *pg.RangeVar, create any) (*catalog.Object, error)
	// Relation finds a relation by the search path.
	Relation(name *pg.RangeVar) (*catalog.Object, error)
	// Fingerprint identifies what the query of a view or sink would compute if it were planned now.
	Fingerprint(o *catalog.Object) (uint64, error)
	// Unseal decrypts a value.
	Unseal(sealed []byte) (string, error)
}

// maxPasses bounds the search. A second pass makes again what the first had to drop late, and the last finds nothing.
const maxPasses = 4

type reconciler struct {
	Draft
	declarations, comments []*declaration
	// defaults are the ALTER DEFAULT PRIVILEGES, and grants the statements that give or take privileges on what exists.
	defaults, grants []*declaration
	// named lists the declarations of each name, in any schema.
	named map[string][]*declaration
	// managed has the schemas in which all that is not declared is dropped.
	managed map[catalog.ID]bool
	// claimed has the declaration of each object that this pass has come to.
	claimed map[catalog.ID]*declaration
	steps   []step
}

// step is a Step and what the report is to say of it.
type step struct {
	Step
	subjects []catalog.ID
	action   Action
	note     string
	// carries is the sequence whose position it gives to another, if any.
	carries catalog.ID
}

// Reconcile plans the changes for a script in which each declaration comes after those that it names. If the script is
// partial, no schema is managed, so nothing is dropped for not being declared.
func Reconcile(draft Draft, script string, partial bool) *Plan {
	r := &reconciler{Draft: draft, named: map[string][]*declaration{}, managed: map[catalog.ID]bool{}}
	before := draft.Catalog()
	err := r.run(script, partial)
	if err == nil {
		err = r.keepPauses(before)
	}
	if err == nil {
		err = r.keepAccess(before)
	}
	if err == nil {
		err = r.grant(r.grants)
	}
	if err != nil {
		return &Plan{Refusal: pgerr.From(err)}
	}
	return r.report(before)
}

func (r *reconciler) run(script string, partial bool) error {
	if err := r.read(script); err != nil {
		return err
	}
	if err := r.manageSchemas(); err != nil {
		return err
	}
	if partial {
		clear(r.managed)
	}
	if err := r.grant(r.defaults); err != nil {
		return err
	}
	for range maxPasses {
		taken := len(r.steps)
		if err := r.pass(); err != nil || len(r.steps) == taken {
			return err
		}
	}
	last := r.steps[len(r.steps)-1]
	return pgerr.Unsupported("this change").At(int32(last.Position - 1)).
		Detailf("No statement leaves the object as it is declared.").Hintf("Change it by hand.")
}

// manageSchemas creates those that are declared, and notes them and all others that something is declared in.
func (r *reconciler) manageSchemas() error {
	for _, d := range r.declarations {
		if d.kind == catalog.Schema {
			if err := r.converge(d); err != nil {
				return d.blame(err)
			}
			r.managed[r.existing(d).ID] = true
		}
	}
	for _, d := range r.declarations {
		if d.kind == catalog.Schema || d.kind == catalog.Index {
			continue
		}
		if err := r.adopt(d); err != nil {
			return err
		}
		blank, err := r.Blank(d.kind, d.name, nil)
		if err != nil {
			return d.blame(err)
		}
		r.managed[blank.Parent] = true
	}
	return nil
}

func (r *reconciler) pass() error {
	r.claimed = map[catalog.ID]*declaration{}
	r.freeNames()
	// One that fails may be waiting for a later one, as a column does for the foreign key that refers to it.
	for waiting := r.declarations; len(waiting) > 0; {
		var failed []*declaration
		var first error
		for _, d := range waiting {
			if err := r.attempt(func() error { return r.claim(d) }); err != nil {
				failed, first = append(failed, d), cmp.Or(first, d.blame(err))
			}
		}
		if len(failed) == len(waiting) {
			return first
		}
		waiting = failed
	}
	if err := r.sweep(); err != nil {
		return err
	}
	return r.comment()
}

// attempt undoes some work if it fails.
func (r *reconciler) attempt(work func() error) error {
	undo := r.mark()
	err := work()
	if err != nil {
		undo()
	}
	return err
}

// mark returns a function that takes back all the steps from now on.
func (r *reconciler) mark() (undo func()) {
	restore, taken := r.Save(), len(r.steps)
	return func() {
		restore()
		r.steps = r.steps[:taken]
	}
}

// take runs a statement and makes it a step. The declaration that it serves may be nil.
func (r *reconciler) take(d *declaration, sql string, action Action, note string, subjects ...*catalog.Object) error {
	s := step{Step: Step{SQL: sql}, action: action, note: note}
	for _, o := range subjects {
		s.subjects = append(s.subjects, o.ID)
	}
	if d != nil {
		s.Position, s.Verbatim = d.offset+1, sql == d.Text
		for _, setting := range d.settings {
			s.Settings = append(s.Settings, setting.Text)
		}
		if err := r.adopt(d); err != nil {
			return err
		}
	} else if err := r.Run(resetAll); err != nil {
		return err
	}
	statements, err := parser.Parse(sql)
	if err == nil {
		err = r.Run(statements[0])
	}
	if err == nil {
		r.steps = append(r.steps, s)
		return nil
	}
	failure := *pgerr.From(err)
	if !s.Verbatim {
		failure.Position, failure.Hint = 0, hintForFolder(failure.Hint, sql)
	}
	return &failure
}

// hintForFolder replaces advice to add a clause to a statement that the user has not written.
func hintForFolder(hint, sql string) string {
	for _, clause := range []string{"CASCADE", "USING"} {
		if strings.Contains(hint, clause) {
			return "A declaration cannot say " + clause + ". First run this by hand, with " + clause + ": " + sql
		}
	}
	return hint
}

var resetAll = parser.Statement{Node: &pg.VariableSetStmt{Kind: pg.VariableSetKind_VAR_RESET_ALL}}

// adopt puts in force the settings that a declaration was written under.
func (r *reconciler) adopt(d *declaration) error {
	for _, setting := range slices.Concat([]parser.Statement{resetAll}, d.settings) {
		if err := r.Run(setting); err != nil {
			return err
		}
	}
	return nil
}

// version is an object and the catalog that it is in.
type version struct {
	*catalog.Object
	in *catalog.Catalog
}

// current returns an object as the draft has it now.
func (r *reconciler) current(id catalog.ID) version {
	return version{r.Catalog().Object(id), r.Catalog()}
}

// fullName returns the name by which a statement finds the object under any search path.
func (v version) fullName() string {
	name := parser.QuoteIdentifier(v.Name)
	if v.Kind == catalog.Schema || v.Parent == catalog.Root {
		return name
	}
	if v.Routine != nil {
		var arguments []string
		for _, argument := range v.Routine.Arguments {
			arguments = append(arguments, v.typeName(argument.Kind.Type()))
		}
		name += "(" + strings.Join(arguments, ", ") + ")"
	}
	return parser.QuoteIdentifier(v.in.Object(v.Parent).Name) + "." + name
}

// typeName is fullName for a type in the same catalog.
func (v version) typeName(t types.Type) string {
	if !t.Kind.IsDefined() {
		return t.String()
	}
	name := version{v.in.Object(t.Kind.TypeID()), v.in}.fullName()
	if t.Kind.IsArray() {
		name += "[]"
	}
	return name
}
