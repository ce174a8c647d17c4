package exec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// Build is how far the back-fill of a relation has come. Until that commits, no catalog has it.
type Build struct {
	Object, Schema *catalog.Object
	// Rows counts those that it has been given of its inputs.
	Rows  int64
	meter *Meter
}

// Of returns the identifier that the relation will have.
func (b Build) Of() catalog.ID {
	if s := b.Object.Succession; s != nil {
		return s.Of
	}
	return b.Object.ID
}

// noteBuild starts to follow a hidden job. The difference beside a shadow is in no schema, and is not followed.
func (d *Dataflow) noteBuild(o *catalog.Object) {
	schema, a := d.schemas[o.Parent], d.Activity
	if schema == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.builds == nil {
		a.builds = map[catalog.ID]Build{}
	}
	a.builds[o.ID] = Build{Object: o, Schema: cmp.Or(d.Catalog.Object(o.Parent), schema), meter: a.Meter(o.ID)}
}

// countBuilt adds to the rows that a job has been given, if it is being built.
func (j *job) countBuilt(rows int) {
	if j.hidden {
		j.meter.Built.Add(int64(rows))
	}
}

func (a *Activity) endBuild(id catalog.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.builds, id)
}

// Builds returns the relations that are being built, oldest first.
func (a *Activity) Builds() []Build {
	a.mu.Lock()
	defer a.mu.Unlock()
	builds := slices.Collect(maps.Values(a.builds))
	for i, b := range builds {
		builds[i].Rows = b.meter.Built.Load()
	}
	slices.SortFunc(builds, func(x, y Build) int { return catalog.ByCreation(x.Object, y.Object) })
	return builds
}
