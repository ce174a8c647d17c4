package expr

import (
	"errors"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Portions go by the rows that came before, so a batch can still prove too large. Its evaluation is then given up, and
// each row is tried alone. Whether a row fails thus never depends on its batch, which a retraction relies on.

// maxRowBytes is the most that a program's calls may make for one row.
const maxRowBytes = 4 << 30

// isCrowded reports whether it would be too much to compute so many bytes for the batch.
func (r *rows) isCrowded(bytes int) bool {
	return bytes > kernel.CrowdedBytes && (r.total > 1 || bytes > maxRowBytes)
}

func (r *rows) giveUp(kind types.Kind) *batch.Vector {
	for row := range int32(r.count) {
		r.fail(row, kernel.ErrCrowded)
	}
	return batch.Nulls(kind, r.count)
}

// spread returns for each row the value at its origin, which many may share.
func (r *rows) spread(v *batch.Vector, origins []int32) *batch.Vector {
	if r.isCrowded(len(v.Data)*len(origins)) && r.isCrowded(v.BytesOf(origins)) {
		return r.giveUp(v.Kind)
	}
	return v.Take(origins)
}

func wasCrowded(b *batch.Batch, failures kernel.Failures) bool {
	return b.Len() > 1 &&
		slices.ContainsFunc(failures, func(f kernel.Failure) bool { return errors.Is(f.Err, kernel.ErrCrowded) })
}

// EvalParts is Eval for a caller that can take the results for a part of the batch at a time, and so need not hold all.
func (p *Program) EvalParts(b *batch.Batch, take func(*batch.Batch, []*batch.Vector, kernel.Failures) error) error {
	columns, failures := p.evalTogether(b)
	if wasCrowded(b, failures) {
		return rowByRow(b, func(row *batch.Batch) error { return p.EvalParts(row, take) })
	}
	return take(b, columns, failures)
}

func (p *Program) evalApart(b *batch.Batch) (columns []*batch.Vector, failures kernel.Failures) {
	var builders []*batch.Builder
	for row := range b.Len() {
		values, failed := p.evalTogether(b.Take([]int32{int32(row)}))
		for i, value := range values {
			if row == 0 {
				builders = append(builders, batch.NewBuilder(value.Kind, b.Len()))
			}
			builders[i].AppendVector(value)
		}
		if len(failed) > 0 {
			failures.Add(row, failed[0].Err)
		}
	}
	for _, builder := range builders {
		columns = append(columns, builder.Finish())
	}
	return columns, failures
}

func (p *Program) selectApart(b *batch.Batch) (chosen []int32, failures kernel.Failures) {
	for row := range b.Len() {
		passed, failed := p.selectTogether(b.Take([]int32{int32(row)}))
		if len(passed) > 0 {
			chosen = append(chosen, int32(row))
		}
		if len(failed) > 0 {
			failures.Add(row, failed[0].Err)
		}
	}
	return chosen, failures
}
