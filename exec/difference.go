package exec

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
)

// differenceOf returns the hidden relation that holds the rows of a new version less those of the committed one.
func differenceOf(r catalog.Replacement) *catalog.Object {
	s := r.New.Succession
	difference := &catalog.Object{
		ID: s.Difference, Kind: catalog.View, Name: r.New.Name, Zone: r.Old.Zone,
		Inputs: []catalog.ID{r.Old.ID, s.Shadow}, Layout: catalog.Layout{Form: catalog.Counted},
	}
	_, kept := s.Kept()
	for _, position := range kept {
		difference.Columns = append(difference.Columns, catalog.Column{Column: r.New.Columns[position].Column})
	}
	return difference
}

func plannedDifference(r catalog.Replacement) (difference *catalog.Object, err error) {
	difference = differenceOf(r)
	if r.New.Kind != catalog.Sink {
		difference.Plan, err = physical.Encode(physical.Difference(r))
		return difference, err
	}
	committed, err := physical.Decode(r.Old.Plan)
	if err != nil {
		return nil, err
	}
	// As a successor, it may be given the state of the plan that it repeats.
	difference.Succession, difference.Columns = r.New.Succession, r.New.Columns
	difference.Inputs = append(slices.Clone(r.Old.Inputs), r.New.Succession.Shadow)
	difference.Plan, err = physical.Encode(physical.SinkDifference(r, committed))
	return difference, err
}

// readDifference emits a view's difference in the columns of the new version, of which those that are new are nil.
func (d *Dataflow) readDifference(r catalog.Replacement, emit operator.Emit) error {
	difference := differenceOf(r)
	_, kept := r.New.Succession.Kept()
	rows := d.step.Base.Read(relation.Collection(difference.ID, catalog.RowsSlot))
	return relation.ScanAll(rows, difference, func(b *batch.Batch) error {
		columns := make([]*batch.Vector, len(r.New.Columns))
		for i, position := range kept {
			columns[position] = b.Columns[i]
		}
		return emit(&batch.Batch{Columns: columns, Weights: b.Weights})
	})
}

// readSinkDifference leaves out the rows that differ only in having the new columns.
func (d *Dataflow) readSinkDifference(r catalog.Replacement, emit operator.Emit) error {
	s := r.New.Succession
	widened := slices.Contains(s.From, catalog.Gone)
	var rows relation.Gatherer
	var alike likeRows
	entries := d.step.Base.Read(relation.Collection(s.Difference, catalog.RowsSlot)).Scan(nil, nil)
	for entries.Next() {
		kept, row := state.SplitRow(bytes.Clone(entries.Key()))
		if !widened || !bytes.Equal(kept, alike.kept) {
			alike.settle(&rows)
		}
		alike.add(kept, row, state.Count(entries.Value()))
		if !rows.Full() {
			continue
		}
		if err := emit(rows.Batch(r.New.Kinds(), nil)); err != nil {
			return err
		}
	}
	if alike.settle(&rows); rows.Len() == 0 || entries.Err() != nil {
		return entries.Err()
	}
	return emit(rows.Batch(r.New.Kinds(), nil))
}

// likeRows is changes that agree in the columns that both versions have.
type likeRows struct {
	kept    []byte
	rows    [][]byte
	weights []int64
	net     int64
}

func (l *likeRows) add(kept, row []byte, weight int64) {
	l.kept, l.rows, l.weights, l.net = kept, append(l.rows, row), append(l.weights, weight), l.net+weight
}

// settle hands over those that do not cancel, and forgets them all.
func (l *likeRows) settle(to *relation.Gatherer) {
	for i, weight := range l.weights {
		if left := min(max(weight, min(l.net, 0)), max(l.net, 0)); left != 0 {
			to.Add(l.rows[i], left)
			l.net -= left
		}
	}
	l.rows, l.weights = l.rows[:0], l.weights[:0]
}

// checkDifference fails if a sink that can only add rows would have to take some back.
func (d *Dataflow) checkDifference(r catalog.Replacement) error {
	if r.New.Kind != catalog.Sink || !r.New.AppendOnly || r.New.Succession.Silent {
		return nil
	}
	return d.readSinkDifference(r, func(b *batch.Batch) error {
		if slices.Min(b.Weights) < 0 {
			return CannotFollow(r.New.Succession.Cause, r.New).
				Detailf("It has sent rows that would now go, and has no way to say so.")
		}
		return nil
	})
}

// dealDifference leaves out the readers that were built from the new version.
func (d *Dataflow) dealDifference(r catalog.Replacement, built []*catalog.Object) error {
	switch {
	case r.New.Succession.Silent:
		return nil
	case r.New.Kind == catalog.Sink:
		return d.readSinkDifference(r, d.jobs[r.New.ID].logInlet())
	}
	followers := slices.DeleteFunc(slices.Clone(d.jobs[r.New.ID].readers), func(s *scan) bool {
		return slices.Contains(built, s.job.object)
	})
	return d.readDifference(r, func(b *batch.Batch) error {
		for _, s := range followers {
			d.deal(s.inlet, b.Pick(s.Columns))
		}
		d.History.Record(r.New.ID, b)
		return nil
	})
}

// logInlet returns a way straight into the log of a sink, whose plan must admit a difference.
func (j *job) logInlet() operator.Emit {
	key := make([]int, len(j.object.Columns))
	for i := range key {
		key[i] = i
	}
	send := exchange(&j.flow.arrivals, key, &inlet{tasks: j.tasks[len(j.tasks)-j.flow.Workers:], port: rootPort})
	return func(b *batch.Batch) error {
		j.flow.arrivals++
		return send(b)
	}
}
