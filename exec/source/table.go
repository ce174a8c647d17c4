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
	implied   *expr.Program
	onArrival bool
	payload   func(dst []byte, b *batch.Batch, row int) []byte
	scratch   []byte
}

// NewTableJudge returns the judge of a table that has a watermark.
func NewTableJudge(table *catalog.Object, env *expr.Env) (*TableJudge, error) {
	implied, err := expr.Compile(env, table.Watermark.Expr)
	return &TableJudge{
		Watermark: table.Watermark, env: env, implied: implied, onArrival: table.TimedOnArrival(),
		payload: encode.JSONObject(table.Visible(), env.Zone),
	}, err
}

// Judge takes rows in order, at a moment on the wall clock, raising the watermark by each that it accepts. It returns
// those. The first row is number first of its transaction.
func (j *TableJudge) Judge(b *batch.Batch, first int, now int64, watermark *int64, reject func(Rejection)) *batch.Batch {
	if j.onArrival {
		b = j.lift(b, *watermark)
	}
	column, latest := b.Columns[j.Column], j.latest(b.Columns[j.Column].Kind, now)
	results, failures := j.implied.Eval(b)
	implied, kept := batch.Fixed[int64](results[0]), make([]int32, 0, b.Len())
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
		case at < *watermark && !j.onArrival:
			reason, message = ReasonLate, explainLate(column.Kind, at, *watermark, now)
		default:
			if kept = append(kept, int32(row)); !results[0].IsNull(row) {
				*watermark = max(*watermark, implied[row])
			}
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
