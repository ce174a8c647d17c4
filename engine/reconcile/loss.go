package reconcile

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/planner/physical"
)

// lostValues lists what the next version of a table has no way to give.
func lostValues(old, next version) (losses []string) {
	for position, column := range old.Columns {
		switch place, stays := next.ColumnNamed(column.Name); {
		case column.Hidden || column.Generated != nil:
		case !stays:
			losses = append(losses, "the values of column "+column.Name)
		case !keepsValues(column.Type, next.Columns[place].Type):
			losses = append(losses, "what its new type cannot hold of column "+column.Name)
		case column.Identity != "" && next.in.Object(old.serialOf(position).ID) == nil:
			losses = append(losses, "the position of the identity of column "+column.Name)
		}
	}
	return losses
}

// losses lists what would go with an object, and could not be made again from what stays.
func (v version) losses() []string {
	switch {
	case v.Kind == catalog.Table:
		return []string{"its rows"}
	case v.Kind == catalog.Sequence:
		return []string{"its position"}
	case v.Kind == catalog.Secret:
		return []string{"its value"}
	case v.Kind == catalog.View && v.remembers():
		return []string{lostHistory}
	case v.Kind == catalog.Sink:
		return v.lostWithSink(v.Connector.Paused)
	}
	return nil
}

// lostInRecreating is losses for an object that another of its name follows. The destination of a sink is then still
// in use, and a change can be waiting for it at the commit whatever was waiting at the time of the plan.
func (v version) lostInRecreating() []string {
	if v.Kind == catalog.Sink {
		return v.lostWithSink(true)
	}
	return v.losses()
}

func (v version) lostWithSink(backlog bool) (losses []string) {
	if spec, err := endpoint.Spec(v.Object); err == nil && spec.Discards {
		return nil
	}
	if v.hasBuiltOnHistory() {
		losses = append(losses, "what it has worked out from any rows that its inputs can no longer give")
	}
	if backlog {
		losses = append(losses, "any changes that it has not yet delivered")
	}
	return losses
}

// hasBuiltOnHistory reports whether a sink has state that its inputs may not be able to fill again.
func (v version) hasBuiltOnHistory() bool {
	root, err := physical.Decode(v.Plan)
	forgets := func(id catalog.ID) bool { return v.in.Object(id).Forgets() }
	return err != nil ||
		!root.IsStateless() && (v.remembers() || physical.IsHistoric(root) || slices.ContainsFunc(v.Inputs, forgets))
}

const lostHistory = "any rows that its inputs can no longer give"

// remembers reports whether a view can hold more than its query would find now.
func (v version) remembers() bool {
	isSource := func(id catalog.ID) bool { return v.in.Object(id).Kind == catalog.Source }
	if v.Remote != nil { // It counts as historic only because no transaction can recompute it.
		forgets := func(id catalog.ID) bool { return v.in.Object(id).Forgets() }
		return slices.ContainsFunc(v.Origins(), isSource) || slices.ContainsFunc(v.Inputs, forgets)
	}
	return v.Historic || slices.ContainsFunc(v.Inputs, isSource)
}

// lostInRebuilding leaves out what the commit would refuse to lose.
func lostInRebuilding(old, next version) (losses []string) {
	if next.Kind == catalog.Sink && next.Succession.DiscardsHistory {
		return old.lostWithSink(false)
	}
	for position, column := range old.Columns {
		if next.Legacy != nil && !column.Hidden && !slices.Contains(next.Succession.From, position) {
			losses = append(losses, "the values of column "+column.Name+" in the windows that it keeps")
		}
	}
	if next.Kind != catalog.View || !old.remembers() {
		return losses
	}
	if next.Succession.DiscardsHistory && next.Legacy == nil {
		losses = append(losses, lostHistory)
	}
	if next.Forgets() && next.Retention != old.Retention {
		losses = append(losses, "the rows that are older than its new retention")
	}
	return losses
}
