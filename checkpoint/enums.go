package checkpoint

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// altersEnum reports whether a change must open its epoch, so that admitEnums sees every row so far.
func altersEnum(change catalog.Change) bool {
	return slices.ContainsFunc(change.Altered, func(a catalog.Alteration) bool { return a.To.Enum != nil })
}

// admitEnums refuses to change what a cast to an enum makes of a row that a view has taken in. A row that has failed
// must fail alike when it is retracted, so its label cannot be added, nor the type in its message renamed.
func (l *loop) admitEnums(change catalog.Change, next *catalog.Catalog) error {
	if !altersEnum(change) {
		return nil
	}
	if l.broken = l.awaitCommit(); l.broken != nil {
		return l.broken
	}
	now := l.Now()
	defer now.Release()
	for _, a := range change.Altered {
		if a.To.Enum == nil {
			continue
		}
		dependents := next.Dependents(a.To)
		for _, owner := range now.Owners() {
			// What neither catalog has is still being built, or is the next version of a view.
			o := next.Object(owner)
			if hidden := o == nil && now.Catalog.Object(owner) == nil; !hidden && !slices.Contains(dependents, o) {
				continue
			}
			if o != nil && readsLabelsOnce(o, next) {
				continue
			}
			for _, start := range changedFailures(a) {
				failure, err := rejects.FailureStarting(now.Snapshot, owner, pgerr.InvalidTextRepresentation, start)
				if err != nil {
					return err
				}
				if failure != "" {
					return failingRows(a.From, o, failure)
				}
			}
		}
	}
	return nil
}

// readsLabelsOnce reports whether a view's failing rows are never retracted. They stay rejected, like a source's.
func readsLabelsOnce(view *catalog.Object, c *catalog.Catalog) bool {
	plan, err := physical.Decode(view.Plan)
	return err == nil && plan.ReadsLabelsOnce(c)
}

// changedFailures returns how the messages begin that a cast gives before an alteration, but not after.
func changedFailures(a catalog.Alteration) (starts []string) {
	old := a.From.EnumValues()
	if a.From.Name != a.To.Name {
		return []string{strings.TrimSuffix(old.Invalid("").Message, `"`)}
	}
	for _, m := range a.To.Enum.Members {
		if label := m.Value.Label(); a.From.Enum.Place(label) < 0 {
			starts = append(starts, old.Invalid(label).Message)
		}
	}
	return starts
}

func failingRows(enum, view *catalog.Object, failure string) error {
	subject := "a view that is being built"
	if view != nil {
		subject = view.String()
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot alter %s while rows fail on it in %s", enum, subject).
		Detailf("They would not be computed again. The error is: %s.", failure).
		Hintf("Correct or delete those rows first, or drop the view and create it again afterwards.")
}
