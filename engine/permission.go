package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// actor returns the role whose rights apply.
func (n names) actor() catalog.Actor { return n.catalog.As(n.settings.Role) }

// ownDatabase returns the session's database as it is now.
func (n names) ownDatabase() *catalog.Object {
	return cmp.Or(n.catalog.Object(n.database.ID), n.database)
}

// Allow implements bind.Names.
func (n names) Allow(o *catalog.Object, wanted catalog.Privileges) error {
	return allow(n.actor().Rights(), o, wanted)
}

func allow(rights catalog.Rights, o *catalog.Object, wanted catalog.Privileges) error {
	if o == catalog.Rejections {
		// A query is shown only some of them, but a view or sink would get all.
		return rights.Caller.NeedSuperuser("follow mr_catalog.rejected_rows in a materialized view or sink")
	}
	if err := rights.Need(o, wanted); err != nil || !o.IsDerived() {
		return err
	}
	return rights.Reader.MayFollow(o)
}

// newObject returns an object that the current role owns, with its default privileges.
func (x *execution) newObject(kind catalog.Kind, parent catalog.ID, name string) *catalog.Object {
	return x.newObjectOf(x.settings.Role, kind, parent, name)
}

func (x *execution) newObjectOf(owner catalog.ID, kind catalog.Kind, parent catalog.ID, name string) *catalog.Object {
	o := x.engine.newObject(kind, parent, name)
	o.Owner, o.Author = owner, x.settings.Role
	o.Grants = x.catalog.GrantsFor(o)
	return o
}

// succeed gives the next version of an object the last one's owner and privileges, if the current role may replace it.
func (x *execution) succeed(old, next *catalog.Object) error {
	next.Access, next.Author = old.Access, x.settings.Role
	return x.actor().NeedOwner(old)
}

// mayDrop lets the owner of a schema drop what is in it, too.
func (n names) mayDrop(o *catalog.Object) error {
	if schema := n.catalog.Object(o.Parent); schema != nil && schema.Kind == catalog.Schema && n.actor().Owns(schema) {
		return nil
	}
	return n.actor().NeedOwner(o)
}

// mayInspect fails unless the current role may see how an object is defined. What PostgreSQL has is open to all there,
// but a connector's options say where things are, and so may a job or a pipeline.
func (n names) mayInspect(o *catalog.Object) error {
	if !hasOptions(o) && o.Kind != catalog.Job && o.Kind != catalog.Pipeline || n.actor().Knows(o) {
		return nil
	}
	return n.actor().Need(o, 0)
}

// hasOptions reports whether an object has a connector, or is a table whose own source has.
func hasOptions(o *catalog.Object) bool {
	return o.Connector != nil || o.Kind == catalog.Table && o.IsDerived()
}

// withoutValues takes from the violation of a constraint the values that it quotes, unless the role may read them.
// The table that was written is nil for a check that was deferred.
func (n names) withoutValues(err error, written *catalog.Object) error {
	if err == nil {
		return nil
	}
	violation := *pgerr.From(err)
	if violation.Violated == nil || n.mayQuote(&violation, written) {
		return err
	}
	violation.Detail = ""
	return &violation
}

// mayQuote allows for foreign keys, by which a write can fail on a row of another table. Their violations name the
// child, but quote a key of whichever side was changed.
func (n names) mayQuote(violation *pgerr.Error, written *catalog.Object) bool {
	actor, table := n.actor(), n.catalog.Find(violation.Violated.Schema, violation.Violated.Table)
	if table == nil {
		return actor.IsSuperuser()
	}
	quoted := []*catalog.Object{table}
	for _, r := range n.catalog.ReferencesFrom(table) {
		switch {
		case r.Name != violation.Violated.Name, written != nil && written.ID == table.ID:
		case written != nil && written.ID == r.To:
			quoted = []*catalog.Object{written}
		default:
			quoted = append(quoted, r.Parent)
		}
	}
	return !slices.ContainsFunc(quoted, func(o *catalog.Object) bool { return !actor.Has(o, catalog.Select) })
}

// mayHoldUp fails if a resolved sink would pause another role's writes or sources sooner than by default.
func (n names) mayHoldUp(sink *catalog.Object) error {
	if limits, err := endpoint.LimitsOf(sink.Connector); err != nil || !limits.PausesEarly() {
		return err
	}
	for _, o := range n.catalog.Upstream(sink) {
		if (o.Kind == catalog.Table || o.Kind == catalog.Source) && !n.actor().Owns(o) {
			err := pgerr.New(pgerr.InsufficientPrivilege, "must be owner of %s to pause it at a lower %s", o,
				endpoint.MaxBacklog).Hintf("Add %s = 'fail', which holds up nothing.", endpoint.OnBacklog)
			return &connectors.OptionError{Name: endpoint.MaxBacklog, Err: err}
		}
	}
	return nil
}
