package source

import (
	"container/heap"
	"context"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// Polls are pollCostFactor times as far apart as they take, within these bounds.
	minPollInterval = 50 * time.Millisecond
	maxPollInterval = 5 * time.Second
	pollCostFactor  = 25
	// With nothing to read they are a quietShare of that silence apart, up to quietPollInterval, since each wakes the
	// process.
	quietShare        = 8
	quietPollInterval = 500 * time.Millisecond
	// busyPollInterval is the least time between polls while there is a backlog.
	busyPollInterval = time.Second
)

// job is a chunk's deliveries in the making, or a piece of news.
type job struct {
	deliveries []*Delivery
	// done is closed when they are complete.
	done chan struct{}
	// err ends the pass, and nothing of this job or a later one is used.
	err      error
	caughtUp bool
	// linked says that the job must commit with the next.
	linked bool
	// changes take effect after the delivery's rows, and lag is what is unread then.
	changes []change
	lag     int64
	// drained lists the splits that have then been read to where the last poll found their end.
	drained []string
	// serving is the token that the chunk was read to answer, or 0.
	serving uint64

	chunk *connectors.Chunk
	split *split
	// start is the end of the split's previous chunk.
	start int64
	// turn is the judged channel of the split's previous job, if it had one.
	turn, judged chan struct{}
}

// scheduler is the serial part of a Reader. It works in rounds: a poll, then all that the poll found.
type scheduler struct {
	source  connectors.Source
	scope   connectors.Scope
	scanner connectors.Scanner
	splits  map[string]*split
	watch   watch
	// lag sums what is unread in the splits.
	lag int64

	work, ordered chan<- *job
	// newest is kept from the emitter until it is known whether more follows, so that the last rows and
	// CaughtUp arrive together.
	newest *job

	syncs *syncRequests
	// serving is the token being answered, or 0, and servingSince is the end of its first poll.
	serving, answered uint64
	servingSince      time.Time

	// surveyed is when the last poll began, by the source's clock, and polled when it ended, by the system's.
	surveyed int64
	polled   time.Time
	// stirred is when a poll last found something to read, or served a Sync.
	stirred            time.Time
	pollCost, interval time.Duration
	failure            *pgerr.Error
	backoff            endpoint.Backoff
}

func newScheduler(c Config, syncs *syncRequests, work, ordered chan<- *job) *scheduler {
	s := &scheduler{source: c.Source, splits: map[string]*split{}, syncs: syncs, work: work, ordered: ordered}
	s.stirred = time.Now()
	s.scope = connectors.Scope{Wanted: c.Wanted, From: c.From.Offsets(), Until: c.Until.Offsets(), Once: c.Once}
	now := c.Clock.Now()
	s.watch = watch{Timing: c.Timing, final: c.Once && !c.Unfinished || c.Until != nil, heard: now, counted: now}
	// Connecting takes no time by a manual clock, whose every move must count however soon it comes.
	s.watch.blind = !c.Clock.IsManual()
	for id, position := range c.From {
		s.splits[id] = newSplit(id, position, now)
	}
	return s
}

func (s *scheduler) run(ctx context.Context) {
	defer close(s.ordered)
	defer close(s.work)
	if err := fault.Call("a source", func() error { s.scan(ctx); return nil }); err != nil {
		failed := &job{err: err, done: make(chan struct{})}
		close(failed.done)
		s.ordered <- failed
	}
}

func (s *scheduler) scan(ctx context.Context) {
	s.scope.Context = ctx
	s.scanner = s.source.Scan(s.scope)
	defer s.scanner.Close()
	if s.scope.Once || s.scope.Until != nil {
		s.readOnce(ctx)
	} else {
		s.follow(ctx)
	}
}

func (s *scheduler) readOnce(ctx context.Context) {
	_, err := s.round(ctx, func() bool { return false })
	if token := s.syncs.after(0); err != nil {
		s.announce(&Delivery{Err: pgerr.From(err), Synced: token})
	} else if token != 0 || s.newest == nil {
		s.announce(&Delivery{Synced: token})
	}
	s.flush(err == nil)
}

func (s *scheduler) follow(ctx context.Context) {
	for first := true; ctx.Err() == nil; first = false {
		finished, err := s.round(ctx, s.pollIsDue)
		if err != nil {
			s.fail(pgerr.From(err))
			s.sleep(ctx, max(s.backoff.Next(), s.interval))
			continue
		}
		if !finished {
			continue
		}
		s.markWell()
		if silence := s.watch.silence(s.surveyed, s.serving != 0); silence > 0 {
			s.announce(&Delivery{silence: silence})
		}
		if s.serving != 0 && !s.scanner.Withholds(s.servingSince) {
			s.answer(&Delivery{})
			s.flush(true)
		} else if first && s.newest == nil {
			s.announce(&Delivery{})
		}
		if rest := s.interval - time.Since(s.polled); rest > 0 {
			s.flush(true)
			s.sleep(ctx, rest)
		}
	}
}

// round polls and reads what there is, unless it is interrupted between two chunks.
func (s *scheduler) round(ctx context.Context, interrupted func() bool) (finished bool, err error) {
	order, err := s.poll()
	if err != nil {
		return false, err
	}
	var conclusions []conclusion
	defer func() { s.conclude(conclusions) }()
	for order.Len() > 0 {
		next := order.first()
		chunk, err := s.scanner.Next(next.id)
		if err != nil {
			return false, err
		}
		if chunk == nil || chunk.Offset == nil || chunk.Concludes {
			heap.Pop(order)
			next.ready = false
		}
		if chunk == nil {
			s.watch.review(next, s.measure(next), s.surveyed)
			if s.announceChanges(); s.newest != nil {
				s.newest.drained = append(s.newest.drained, next.id)
			}
			continue
		}
		if chunk.Concludes {
			conclusions = append(conclusions, conclusion{next, chunk})
		} else {
			s.dispatch(next, chunk)
		}
		if ctx.Err() != nil || conclusions == nil && interrupted() {
			return false, nil
		}
	}
	return true, nil
}

func (s *scheduler) poll() (*readOrder, error) {
	fault.Reach(fault.Poll, "")
	fresh := s.serving == 0
	if fresh {
		s.serving = s.syncs.after(s.answered)
	}
	remote, isRemote := s.scanner.(connectors.Remote)
	if isRemote && s.serving != 0 {
		remote.Insist()
	}
	s.surveyed = s.watch.Clock.Now()
	start := time.Now()
	ids, err := s.scanner.Poll()
	s.polled = time.Now()
	// The cheaper of two polls counts, so that one which was merely preempted adds no latency.
	cost := s.polled.Sub(start)
	s.interval = min(max(pollCostFactor*min(cost, s.pollCost), minPollInterval), maxPollInterval)
	if !isRemote {
		s.pollCost = cost
	}
	if len(ids) > 0 || s.serving != 0 {
		s.stirred = s.polled
	} else if !isRemote {
		s.interval = max(s.interval, min(s.polled.Sub(s.stirred)/quietShare, quietPollInterval))
	}
	if fresh {
		s.servingSince = s.polled
	}
	if err != nil {
		return nil, err
	}
	return s.enlist(ids), nil
}

// enlist orders the splits that a poll found ready, and announces them all before any is read.
func (s *scheduler) enlist(ids []string) *readOrder {
	for _, f := range s.splits {
		f.ready = false
	}
	order := make(readOrder, len(ids))
	for i, id := range ids {
		if s.splits[id] == nil {
			s.splits[id] = newSplit(id, Position{Watermark: NoWatermark}, s.surveyed)
		}
		f := s.splits[id]
		order[i], f.ready, f.rank = f, true, f.watermark.Load()
		s.measure(f)
	}
	heap.Init(&order)
	s.watch.survey(s.scanner, s.splits, s.surveyed)
	s.announceChanges()
	return &order
}

// measure brings a split's share of the lag up to date.
func (s *scheduler) measure(f *split) connectors.SplitStatus {
	status := s.scanner.Status(f.id)
	s.lag, f.unread = s.lag+status.Unread-f.unread, status.Unread
	return status
}

// pollIsDue lets new splits join a long round. It never does while a Sync is being served, because the
// end that the Sync waits for would then keep moving.
func (s *scheduler) pollIsDue() bool {
	if s.serving != 0 {
		return false
	}
	return s.syncs.after(s.answered) != 0 || time.Since(s.polled) > max(busyPollInterval, s.interval)
}

func (s *scheduler) sleep(ctx context.Context, d time.Duration) {
	if s.serving == 0 && s.syncs.after(s.answered) != 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-s.syncs.arrived:
	case <-ctx.Done():
	}
}

// fail reports a failure when it is news, or when a Sync waits.
func (s *scheduler) fail(err *pgerr.Error) {
	if s.serving != 0 {
		s.answer(&Delivery{Err: err})
	} else if s.failure == nil || s.failure.Message != err.Message {
		s.announce(&Delivery{Err: err})
	}
	s.failure, s.watch.blind = err, true
	s.flush(false)
}

func (s *scheduler) markWell() {
	if s.failure != nil {
		s.failure, s.backoff = nil, endpoint.Backoff{}
		s.announce(&Delivery{Recovered: true})
	}
}

func (s *scheduler) answer(d *Delivery) {
	d.Synced, s.answered, s.serving = s.serving, s.serving, 0
	s.announce(d)
}

// announce queues a delivery that needs no decoding.
func (s *scheduler) announce(d *Delivery) {
	s.flush(false)
	s.newest = &job{deliveries: []*Delivery{d}, done: make(chan struct{})}
	close(s.newest.done)
}

// announceChanges has the gauge told of changes after all that has been dispatched.
func (s *scheduler) announceChanges() {
	if s.watch.changes == nil {
		return
	}
	if s.newest == nil {
		s.announce(&Delivery{})
	}
	s.newest.changes, s.watch.changes = append(s.newest.changes, s.watch.changes...), nil
}

func (s *scheduler) dispatch(from *split, chunk *connectors.Chunk) {
	s.markWell()
	j := &job{done: make(chan struct{}), chunk: chunk, split: from, turn: from.judged, judged: make(chan struct{})}
	j.serving, j.start, from.end, from.judged = s.serving, from.end, chunk.End, j.judged
	if chunk.Offset == nil {
		s.lag -= from.unread
		delete(s.splits, from.id)
	} else {
		s.measure(from)
	}
	if chunk.Records != nil {
		s.watch.hear(from)
	}
	s.work <- j
	s.flush(false)
	s.newest = j
}

// flush hands the newest job to the emitter. This is where back-pressure stops the scheduler.
func (s *scheduler) flush(caughtUp bool) {
	if s.newest != nil {
		s.newest.caughtUp, s.newest.lag = caughtUp, s.lag
		s.ordered <- s.newest
		s.newest = nil
	}
}
