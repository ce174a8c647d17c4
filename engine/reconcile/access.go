package reconcile

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const grantNote = "change its privileges"

func isGrantOn(o *catalog.Object) func(step) bool {
	return func(s step) bool { return s.note == grantNote && isAbout(o)(s) }
}

// keepAccess gives each object that has been created again the owner and the grants that it had.
func (r *reconciler) keepAccess(before *catalog.Catalog) error {
	for _, o := range r.Catalog().All() {
		old := before.Namesake(o)
		if before.Object(o.ID) != nil || old == nil || old.Kind != o.Kind || o.Kind == catalog.Index || o.Feeds != 0 {
			continue
		}
		if err := r.restoreAccess(o, old); err != nil {
			failure := *pgerr.From(err)
			return failure.Detailf("The %s is created again, and must keep its owner and privileges.", o)
		}
	}
	return nil
}

func (r *reconciler) restoreAccess(o, old *catalog.Object) error {
	p := spell.Printer{Catalog: r.Catalog()}
	if r.Catalog().Object(o.ID).Owner != old.Owner && (o.Sequencing == nil || o.Sequencing.Table == catalog.Root) {
		if err := r.take(nil, p.Owner(o, old.Owner), Alter, ""); err != nil {
			return err
		}
	}
	o = r.Catalog().Object(o.ID)
	for _, sql := range p.Grants(o, o.AllGrants(), old.AllGrants()) {
		if err := r.take(nil, sql, Alter, ""); err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) noteGrant(d *declaration) {
	node := d.Node
	if own, ok := node.(*parser.Grant); ok {
		node = own.Node
	}
	if _, isDefault := node.(*pg.AlterDefaultPrivilegesStmt); isDefault {
		r.defaults = append(r.defaults, d)
	} else {
		r.grants = append(r.grants, d)
	}
}

// grant takes those of some statements that change anything, unless they cancel out, as a REVOKE ALL and a GRANT can.
func (r *reconciler) grant(statements []*declaration) error {
	start, taken, undoAll := r.Catalog(), len(r.steps), r.mark()
	for _, d := range statements {
		before, undo := r.Catalog(), r.mark()
		if err := r.take(d, d.Text, Alter, grantNote); err != nil {
			return d.blame(err)
		}
		if r.regranted(before) == nil {
			undo()
		}
	}
	if changed := r.regranted(start); changed == nil {
		undoAll()
	} else {
		r.steps[taken].subjects = changed
	}
	return nil
}

// regranted returns the objects whose privileges, or whose memberships, differ from those in an earlier catalog.
func (r *reconciler) regranted(before *catalog.Catalog) (changed []catalog.ID) {
	for _, o := range r.Catalog().All() {
		old := before.Object(o.ID)
		if old != nil && old != o && !sameAccess(old, o) {
			changed = append(changed, o.ID)
		}
	}
	return changed
}

func sameAccess(a, b *catalog.Object) bool {
	return sameSet(a.AllGrants(), b.AllGrants()) && sameSet(defaultsOf(a), defaultsOf(b)) &&
		(a.Account == nil || sameSet(a.Account.MemberOf, b.Account.MemberOf))
}

type defaultGrant struct {
	kind catalog.Kind
	catalog.Grant
}

// defaultsOf has one more entry for each list, since an empty list says something.
func defaultsOf(o *catalog.Object) (all []defaultGrant) {
	for _, d := range o.Defaults {
		for _, g := range append([]catalog.Grant{{Grantor: d.Role}}, d.Grants...) {
			all = append(all, defaultGrant{d.Kind, g})
		}
	}
	return all
}

func sameSet[T comparable](a, b []T) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(item T) bool { return !slices.Contains(b, item) })
}
