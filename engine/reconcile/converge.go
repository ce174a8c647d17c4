package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// claim is converge for a declaration whose turn it is.
func (r *reconciler) claim(d *declaration) error {
	if d.kind == catalog.Index && d.name.Relname == "" {
		return r.claimUnnamedIndex(d)
	}
	if o := r.existing(d); o != nil && r.claimed[o.ID] != nil {
		return pgerr.New(pgerr.DuplicateObject, "%q is declared twice", o.Name)
	}
	if err := r.converge(d); err != nil {
		return err
	}
	r.claimed[r.existing(d).ID] = d
	return nil
}

// converge makes one object as it is declared.
func (r *reconciler) converge(d *declaration) error {
	d.converging = true
	defer func() { d.converging = false }()
	old := r.existing(d)
	switch {
	case old == nil:
		return r.take(d, d.Text, Create, "")
	case old.Kind != d.kind:
		return r.recreate(d, old, "it is now declared as "+d.kind.WithArticle())
	case old.Kind == catalog.Schema:
		return nil
	case old.Kind == catalog.Type: // Its labels need no binding, and each type that is tried stays in memory.
		return change{reconciler: r, declaration: d, have: r.current(old.ID)}.enum()
	}
	have := r.current(old.ID)
	want, err := r.probe(d, have)
	if err != nil {
		return err
	}
	c := change{r, d, have, want}
	switch d.kind {
	case catalog.Table:
		return c.table()
	case catalog.Source, catalog.Connection:
		return c.connected()
	case catalog.Secret:
		return c.secret()
	case catalog.Job, catalog.Pipeline:
		return c.errand()
	case catalog.Sink:
		return c.sink()
	case catalog.Index:
		return c.index()
	case catalog.Sequence:
		return c.sequence(have, want)
	case catalog.Function:
		return c.function()
	}
	return c.view()
}

// probe returns the object that a declaration would make if its name were free.
func (r *reconciler) probe(d *declaration, old version) (version, error) {
	defer r.mark()()
	var aside catalog.Change
	for _, o := range slices.Concat([]*catalog.Object{old.Object}, old.namedParts()) {
		moved := *o
		// No statement can write such a name.
		if moved.Name += "\x00"; o.KeyName != "" {
			moved.KeyName += "\x00"
		}
		aside.Altered = append(aside.Altered, catalog.Alteration{From: o, To: &moved})
	}
	if err := r.Define(aside); err != nil {
		return version{}, err
	}
	if err := r.adopt(d); err != nil {
		return version{}, err
	}
	if err := r.Run(withFoundColumns(d.Statement, old)); err != nil {
		return version{}, err
	}
	return r.current(r.existing(d).ID), nil
}

// namedParts returns the other objects to which the declaration of a table can give names.
func (v version) namedParts() (parts []*catalog.Object) {
	if v.Kind != catalog.Table {
		return nil
	}
	for _, o := range slices.Concat(v.in.Indexes(v.Object), v.in.OwnedSequences(v.Object)) {
		if o.Kind == catalog.Index && o.Indexing.Constraint || o.Kind == catalog.Sequence && v.in.IsIdentitySequence(o) {
			parts = append(parts, o)
		}
	}
	return parts
}

func (r *reconciler) recreate(d *declaration, old *catalog.Object, reason string) error {
	r.spareSinks(old)
	if err := r.drop(reason, old); err != nil {
		return err
	}
	return r.take(d, d.Text, Create, "")
}

// change is an object that exists, as it was when its turn came and as it is declared.
type change struct {
	*reconciler
	*declaration
	have, want version
}

// now returns the object as the steps so far have left it.
func (c change) now() version { return c.current(c.have.ID) }

// alter takes a step that is ALTER of the object, and then a clause.
func (c change) alter(clause, note string, args ...any) error {
	sql := fmt.Sprintf("ALTER %s %s %s", strings.ToUpper(string(c.kind)), c.have.fullName(), clause)
	return c.take(c.declaration, sql, Alter, fmt.Sprintf(note, args...), c.have.Object)
}

// cannot refuses a change that would cost the object what it holds.
func (c change) cannot(reason string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.FeatureNotSupported, "cannot change %s in place: %s", c.have, fmt.Sprintf(reason, args...)).
		Hintf("Declare another %s, and move to it by hand.", c.kind)
}
