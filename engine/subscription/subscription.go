// Package subscription turns the history of a table or view into the rows of SUBSCRIBE: an epoch, a weight, and the
// relation's columns. A row of weight 0 reports progress: nothing more will come of its epoch or any before.
//
// A Subscription belongs to one goroutine. It holds nothing of a transaction, and so can outlast one.
package subscription

import (
	"cmp"
	"context"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec/history"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// heartbeat is how often progress is reported for epochs that change nothing in the relation.
const heartbeat = time.Second

// Subscription is a stream of changes that has no end.
type Subscription struct {
	Options
	relation *catalog.Object
	clock    *checkpoint.Clock
	cursor   *history.Cursor
	// check says why the relation's rows cannot be served, if they cannot.
	check func(checkpoint.Moment) error
	// pending holds results that have not been returned.
	pending []*batch.Batch
	// reported is the last epoch whose progress was sent, and reportedAt when. unreported says that rows have followed.
	reported   uint64
	reportedAt time.Time
	unreported bool
	keys       batch.Packed
}

// Columns returns those of a subscription to a relation.
func Columns(o *catalog.Object) []types.Column {
	return append([]types.Column{{Name: "mr_epoch", Type: types.Int8.Type()}, {Name: "mr_diff", Type: types.Int8.Type()}},
		o.Visible()...)
}

// Start subscribes to a committed relation. The caller must Close the subscription.
func Start(
	ctx context.Context, clock *checkpoint.Clock, o *catalog.Object, options Options, check func(checkpoint.Moment) error,
) (*Subscription, error) {
	cursor, now, err := clock.Subscribe(ctx, o, options.maxBacklog)
	if err != nil {
		return nil, err
	}
	defer now.Release()
	if options.Since == nil {
		cursor.Start(now.Snapshot, options.snapshot)
	} else {
		err = cursor.Resume(now.Snapshot, *options.Since)
	}
	if err = cmp.Or(err, check(now)); err != nil {
		cursor.Close()
		return nil, err
	}
	return &Subscription{Options: options, relation: o, clock: clock, cursor: cursor, check: check}, nil
}

// Close ends the subscription.
func (s *Subscription) Close() { s.cursor.Close() }

// Poll returns at most so many of the rows that are ready, or nil if none is.
func (s *Subscription) Poll(limit int) (*batch.Batch, error) {
	for more := true; len(s.pending) == 0; {
		if !more {
			return nil, nil
		}
		var err error
		if more, err = s.read(); err != nil {
			return nil, err
		}
	}
	next := s.pending[0]
	if next.Len() <= limit {
		s.pending = s.pending[1:]
		return next, nil
	}
	rows := batch.AllRows(next.Len())
	s.pending[0] = next.Take(rows[limit:])
	return next.Take(rows[:limit]), nil
}

// Wait returns when Poll may have more, or with the cause of the context's end.
func (s *Subscription) Wait(ctx context.Context) error {
	var beat <-chan time.Time
	if due := heartbeat - time.Since(s.reportedAt); s.progress && due > 0 {
		beat = time.After(due)
	}
	select {
	case <-s.cursor.More():
	case <-beat:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// read takes the next chunk of the history, and reports whether another may follow at once.
func (s *Subscription) read() (more bool, _ error) {
	now := s.clock.Now()
	defer now.Release()
	chunk, err := s.cursor.Next(now.Snapshot)
	if err != nil {
		return false, err
	}
	if err := s.check(now); err != nil {
		return false, err
	}
	if rows := s.share(chunk.Rows); rows != nil {
		s.add(chunk.Epoch, rows.Columns, rows.Weights)
		s.unreported = true
	}
	if s.progress && chunk.Last && chunk.Epoch > s.reported && (s.unreported || time.Since(s.reportedAt) >= heartbeat) {
		s.report(chunk.Epoch)
	}
	return chunk.Rows != nil || chunk.Epoch < now.Epoch(), nil
}

func (s *Subscription) report(epoch uint64) {
	var nulls []*batch.Vector
	for _, c := range s.relation.Visible() {
		nulls = append(nulls, batch.Nulls(c.Type.Kind, 1))
	}
	s.add(epoch, nulls, []int64{0})
	s.reported, s.reportedAt, s.unreported = epoch, time.Now(), false
}

func (s *Subscription) add(epoch uint64, columns []*batch.Vector, weights []int64) {
	lead := []*batch.Vector{batch.Of(int64(epoch)).Repeat(len(weights)), batch.Of(weights...)}
	s.pending = append(s.pending, batch.New(len(weights), append(lead, columns...)...))
}

// share returns the rows, which may be nil, that are in the subscriber's partitions, or nil if none is.
func (s *Subscription) share(b *batch.Batch) *batch.Batch {
	if b == nil || s.partitions == 1 {
		return b
	}
	s.keys.EncodeKeys(b.Pick(s.key).Columns, nil, b.Len())
	var own []int32
	for row := range b.Len() {
		if state.Owner(state.Partition(state.Hash(s.keys.At(row))), s.partitions) == s.partition {
			own = append(own, int32(row))
		}
	}
	if own == nil {
		return nil
	}
	return b.Keep(own)
}
