package source

import (
	"fmt"
	"math"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// TableJudge holds the rows written to a table to the rules of a source that has one split. It is not safe for
// concurrent use.
type TableJudge struct {
	*catalog.Watermark
	env *expr.Env
	// implied computes the watermark that each row implies.
	implied *expr.Program
	// arrival, if the column holds a time of arrival, computes that.
	arrival *expr.Expr
	payload func(dst []byte, b *batch.Batch, row int) []byte
	scratch []byte
}

// NewTableJudge returns the judge of a table that has a watermark.
func NewTableJudge(table *catalog.Object, env *expr.Env) (*TableJudge, error) {
	implied, err := expr.Compile(env, table.Watermark.Expr)
	j := &TableJudge{
		Watermark: table.Watermark, env: env, implied: implied, payload: encode.JSONObject(table.Visible(), env.Zone),
	}
	if table.TimedOnArrival() {
		j.arrival = table.Columns[j.Column].Generated
	}
	return j, err
}

// Trail returns the watermark that a row arriving at a moment would imply, in a table that is timed on arrival.
func (j *TableJudge) Trail(now int64) int64 {
	env := *j.env
	env.TransactionTime = types.Timestamptz(now)
	implied, err := expr.Scalar(&env, j.Expr.ReplaceColumns(func(int) *expr.Expr { return j.arrival }))
	if err != nil {
		return NoWatermark
	}
	return watermarksOf(implied)[0]
}

// Judge takes rows in order, at a moment on the wall clock, raising the watermark by each that it accepts. It returns
// those. The first row is number first of its transaction.
func (j *TableJudge) Judge(
	b *batch.Batch, first int, now int64, watermark *int64, reject func(Rejection),
) *batch.Batch {
	if j.arrival != nil {
		b = j.lift(b, *watermark)
	}
	column, latest := b.Columns[j.Column], j.latest(b.Columns[j.Column].Kind, now)
	results, failures := j.implied.Eval(b)
	implied, kept := watermarksOf(results[0]), make([]int32, 0, b.Len())
	for row, at := range batch.Fixed[int64](column)[:b.Len()] {
		var failure kernel.Failure
		if len(failures) > 0 && int(failures[0].Row) == row {
			failure, failures = failures[0], failures[1:]
		}
		reason, message := ReasonDecode, ""
		switch {
		case column.IsNull(row):
			message = "event time is null"
		case failure.Err != nil:
			message = failure.Err.Error()
		case at > latest:
			message = explainPremature(column.Kind, at)
		case at < *watermark && j.arrival == nil:
			reason, message = ReasonLate, explainLate(column.Kind, at, *watermark, now)
		default:
			kept, *watermark = append(kept, int32(row)), max(*watermark, implied[row])
			continue
		}
		j.scratch = j.payload(j.scratch[:0], b, row)
		reject(Rejection{
			Reason: reason, Position: fmt.Sprint("row ", first+row), Message: shown(message), Payload: shown(string(j.scratch)),
		})
	}
	return b.Keep(kept)
}

// lift moves up the times of arrival that are behind the watermark, as they are when transactions commit in another
// order than they wrote.
func (j *TableJudge) lift(b *batch.Batch, watermark int64) *batch.Batch {
	column := b.Columns[j.Column]
	times := make([]int64, b.Len())
	for row, at := range batch.Fixed[int64](column)[:b.Len()] {
		times[row] = max(at, watermark)
	}
	lifted := batch.New(b.Len(), slices.Clone(b.Columns)...)
	lifted.Columns[j.Column] = batch.FromValues(times, column.Valid).As(column.Kind)
	return lifted
}

// latest returns the last event time that max_future allows.
func (j *TableJudge) latest(kind types.Kind, now int64) int64 {
	if j.MaxFuture == nil {
		return math.MaxInt64
	}
	clock := types.NewWallClock(j.env.Zone)
	limit, err := clock.Add(types.Timestamptz(now), *j.MaxFuture)
	switch {
	case err != nil:
		return math.MaxInt64
	case kind == types.TimestampKind:
		return int64(clock.Local(limit))
	}
	return int64(limit)
}
