package reconcile

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
)

// report compares the draft with what it began as. It lists what is dropped, and then the others, each after what it
// reads. Outside the managed schemas, it lists only what is affected.
func (r *reconciler) report(before *catalog.Catalog) *Plan {
	plan, after := &Plan{}, r.Catalog()
	for _, s := range r.steps {
		plan.Steps = append(plan.Steps, s.Step)
	}
	for _, o := range slices.Backward(catalog.InOrder(before.All())) {
		old := version{o, before}
		isListed := r.managed[o.Parent] && !old.isPart() || slices.ContainsFunc(r.steps, isAbout(o))
		if next := after.Namesake(o); isListed && after.Object(o.ID) == nil && (next == nil || next.Kind != o.Kind) {
			outcome := r.outcome(old, Drop)
			if !slices.ContainsFunc(r.steps, func(s step) bool { return s.carries == o.ID }) {
				outcome.Losses = old.losses()
			}
			plan.Outcomes = append(plan.Outcomes, outcome)
		}
	}
	for _, o := range catalog.InOrder(after.All()) {
		next, d := version{o, after}, r.declarationOf(o)
		if d == nil && (before.Object(o.ID) == nil || next.isPart()) && !slices.ContainsFunc(r.steps, isGrantOn(o)) {
			continue
		}
		outcome := r.outcomeOf(before, next)
		if d != nil {
			outcome.Position = d.offset + 1
		}
		if d != nil || outcome.Action != Keep || outcome.Notes != nil {
			plan.Outcomes = append(plan.Outcomes, outcome)
		}
	}
	return plan
}

func isAbout(o *catalog.Object) func(step) bool {
	return func(s step) bool { return slices.Contains(s.subjects, o.ID) }
}

// outcome has the notes of the steps about an object.
func (r *reconciler) outcome(v version, action Action) Outcome {
	outcome := Outcome{
		Object: v.ID, Action: action, Kind: string(v.Kind), Name: strings.TrimPrefix(v.fullName(), "public."),
	}
	for _, s := range r.steps {
		if isAbout(v.Object)(s) && s.note != "" && (s.action == Drop) == (action == Drop || action == Recreate) &&
			!slices.Contains(outcome.Notes, s.note) {
			outcome.Notes = append(outcome.Notes, s.note)
		}
	}
	return outcome
}

// outcomeOf is for an object that is there at the end.
func (r *reconciler) outcomeOf(before *catalog.Catalog, next version) Outcome {
	if old := before.Object(next.ID); old != nil {
		return r.outcomeInPlace(version{old, before}, next)
	}
	old := version{before.Namesake(next.Object), before}
	if old.Object == nil || old.Kind != next.Kind {
		outcome := r.outcome(next, Create)
		outcome.Notes = nil
		return outcome
	}
	outcome := r.outcome(old, Recreate)
	outcome.Object, outcome.Losses = next.ID, old.lostInRecreating()
	if next.Connector != nil && next.Connector.Paused {
		outcome.Notes = append(outcome.Notes, "stays paused")
	}
	outcome.Resends = next.Kind == catalog.Sink && next.Connector.Options[endpoint.Snapshot] != "false"
	return outcome
}

func (r *reconciler) outcomeInPlace(old, next version) Outcome {
	outcome := r.outcome(next, Keep)
	for _, s := range r.steps {
		if isAbout(next.Object)(s) && outcome.Action != Replace {
			outcome.Action = s.action
		}
	}
	isBuilt := func(o *catalog.Object) bool { return o.Plan != nil && old.in.Object(o.ID) != nil && !old.in.Has(o) }
	note := func(text string) { outcome.Notes = append(outcome.Notes, text) }
	switch built := isBuilt(next.Object); {
	case built && next.Kind == catalog.Table:
		note("its rows are written again")
	case built && outcome.Action == Keep:
		outcome.Action, outcome.Losses = Rebuild, lostInRebuilding(old, next)
	case built:
		note("is built again")
		outcome.Losses = lostInRebuilding(old, next)
	case outcome.Action == Replace && next.Plan != nil:
		note("nothing is built")
	}
	if next.Kind == catalog.Table {
		outcome.Losses = lostValues(old, next)
	}
	isReplacedView := func(o *catalog.Object) bool { return o.Kind == catalog.View && isBuilt(o) }
	switch built := isBuilt(next.Object); {
	case next.Kind == catalog.Sink && built && next.Succession.Silent:
		note("sends only what changes from now on")
	case next.Kind == catalog.Sink && built:
		note("sends the rows that differ")
	case !built && next.Kind != catalog.Index && slices.ContainsFunc(next.in.Upstream(next.Object), isReplacedView):
		note("is given the rows that differ")
	}
	return outcome
}
