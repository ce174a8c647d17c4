package capture

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/internal/fault"
)

const (
	// maxRoundBytes is how much is gathered before the log waits. One transaction can be more.
	maxRoundBytes = 16 << 20
	// idleRounds is the least time between rounds that only move the tables on through the log. Each is a commit.
	idleRounds  = time.Second
	surveyEvery = 2 * time.Second
)

// StreamConfig says what a Stream follows.
type StreamConfig struct {
	// Source is any table of the connection.
	Source *Source
	// Tables are those to follow, and none has stopped. If Paused is set, upstream is only surveyed.
	Tables []connectors.Captured
	Paused bool
	// Durable is as in a Follower. It is given how far the log has been read.
	Durable func(read connectors.Mark) connectors.Mark
	// Backoff returns how long to wait after one more failure, or starts afresh.
	Backoff func(afresh bool) time.Duration
	// Wake is called when there is a round to take. It must not block.
	Wake func()
}

// Round is whole transactions, which must commit together.
type Round struct {
	// Changes and Places have an entry for each table.
	Changes []Changes
	Places  []connectors.Place
	// Synced answers every call of Sync up to that token. Those beyond it, up to Refused, have failed with Refusal.
	Synced, Refused uint64
	Refusal         error
	// Err says why the stream is failing.
	Err           error
	Lag, Retained int64
}

// Stream follows one log for several tables. It connects again whenever it fails. Its methods are safe for concurrent
// use.
type Stream struct {
	StreamConfig
	ctx  context.Context
	stop context.CancelFunc
	// retry and resurvey cut short the waits of its two goroutines.
	retry, resurvey chan struct{}

	mu    sync.Mutex
	taken sync.Cond
	next  Round
	// ready says that next is to be taken, and moved that it will be at the next survey.
	ready, moved bool
	bytes        int
	lastRound    time.Time
	// read is how far the log has been read.
	read connectors.Mark
	// asked is the last token. Those up to aimed are answered when the log has been read to target.
	asked, aimed         uint64
	target               connectors.Mark
	followErr, surveyErr error
	// hangUp ends the call of Follow that is under way.
	hangUp context.CancelCauseFunc
}

// Start begins to follow. The caller must Close the stream.
func Start(c StreamConfig) *Stream {
	s := &Stream{StreamConfig: c, retry: make(chan struct{}, 1), resurvey: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.hangUp = func(error) {}
	s.taken.L, s.next.Changes = &s.mu, make([]Changes, len(c.Tables))
	for _, table := range c.Tables {
		s.next.Places = append(s.next.Places, table.Place)
	}
	upstream, _ := c.Source.open() // NewSource has tried that
	go func() {
		var both sync.WaitGroup
		if !c.Paused {
			both.Go(func() { s.follow(upstream) })
		}
		both.Go(func() { s.survey(upstream) })
		both.Wait()
		upstream.Close()
	}()
	return s
}

// Close does not wait, since the connector may be waiting for its other side.
func (s *Stream) Close() {
	s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken.Broadcast()
}

// Take returns what has been gathered, or nil.
func (s *Stream) Take() *Round {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ready {
		return nil
	}
	round := s.next
	round.Err = cmp.Or(s.followErr, s.surveyErr)
	s.next.Changes, s.next.Places = make([]Changes, len(s.Tables)), slices.Clone(round.Places)
	s.ready, s.moved, s.bytes, s.lastRound = false, false, 0, time.Now()
	s.taken.Broadcast()
	return &round
}

// Sync returns a token that a round will answer, after all that upstream has committed now.
func (s *Stream) Sync() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked++
	signal(s.retry)
	signal(s.resurvey)
	return s.asked
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (s *Stream) offer() {
	if !s.ready {
		s.ready = true
		s.Wake()
	}
}

// running returns the tables that have not stopped, as far as they have come, with their positions, and the last token.
func (s *Stream) running() (tables []connectors.Captured, positions []int, asked uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, table := range s.Tables {
		if table.Place = s.next.Places[i]; table.Stopped == "" {
			tables, positions = append(tables, table), append(positions, i)
		}
	}
	return tables, positions, s.asked
}

func (s *Stream) rest(d time.Duration, early <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-early:
	case <-s.ctx.Done():
	}
}

func (s *Stream) follow(upstream connectors.Upstream) {
	for s.ctx.Err() == nil {
		tables, positions, asked := s.running()
		to := &follower{Stream: s, positions: positions}
		ctx, hangUp := context.WithCancelCause(s.ctx)
		s.mu.Lock()
		s.hangUp = hangUp
		s.mu.Unlock()
		err := fault.Call("change capture", func() error { return upstream.Follow(ctx, tables, to) })
		err = cmp.Or(context.Cause(ctx), err)
		hangUp(nil)
		s.mu.Lock()
		// A connection that had been working may have been lost before the Sync, so only a fresh one answers with its
		// failure.
		if s.followErr = err; !to.connected {
			s.refuse(asked, err)
		}
		s.offer()
		s.mu.Unlock()
		s.rest(s.Backoff(to.connected && err != nil), s.retry)
	}
}

func (s *Stream) survey(upstream connectors.Upstream) {
	for ; s.ctx.Err() == nil; s.rest(surveyEvery, s.resurvey) {
		tables, positions, asked := s.running()
		var found connectors.Survey
		err := fault.Call("change capture", func() (err error) {
			found, err = upstream.Survey(s.ctx, tables, asked > s.aimed)
			return err
		})
		s.mu.Lock()
		changed := (err == nil) != (s.surveyErr == nil) || found.Lag != s.next.Lag || found.Retained != s.next.Retained
		s.surveyErr, s.next.Lag, s.next.Retained = err, found.Lag, found.Retained
		if s.halt(found.Stops, positions); err != nil {
			s.refuse(asked, err)
			// A server that is shutting down takes no new session, and may be waiting for its last to confirm all that it sent.
			s.hangUp(err)
		} else if asked > s.aimed {
			s.aimed, s.target = asked, found.End
		}
		if s.answer(); changed || s.moved {
			s.offer()
		}
		s.mu.Unlock()
	}
}

func (s *Stream) halt(stops map[int]string, positions []int) {
	for table, reason := range stops {
		place := &s.next.Places[positions[table]]
		place.Stopped = cmp.Or(place.Stopped, reason)
		s.offer()
	}
}

func (s *Stream) refuse(token uint64, err error) {
	if token > max(s.next.Synced, s.next.Refused) {
		s.next.Refused, s.next.Refusal = token, err
		s.offer()
	}
}

func (s *Stream) answer() {
	runs := func(p connectors.Place) bool { return p.Stopped == "" }
	if s.aimed > s.next.Synced && (s.read >= s.target && s.followErr == nil || !slices.ContainsFunc(s.next.Places, runs)) {
		s.next.Synced = s.aimed
		s.offer()
	}
}

// follower is one call of Follow.
type follower struct {
	*Stream
	// positions has that in the stream of each table that it was given.
	positions []int
	connected bool
}

func (f *follower) Commit(t connectors.Transaction) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.bytes >= maxRoundBytes && f.ctx.Err() == nil {
		f.taken.Wait()
	}
	f.halt(t.Stops, f.positions)
	lacks := func(table int) bool {
		place := f.next.Places[f.positions[table]]
		return place.Stopped == "" && place.Mark < t.End
	}
	urgent := f.followErr != nil
	for _, change := range t.Changes {
		if lacks(change.Table) {
			f.next.Changes[f.positions[change.Table]].add(change)
			f.bytes, urgent = f.bytes+sizeOf(change.Old)+sizeOf(change.New), true
		}
	}
	for table, position := range f.positions {
		if place := &f.next.Places[position]; lacks(table) {
			if place.Mark, f.moved = t.End, true; t.States[table] != nil {
				place.State = t.States[table]
			}
		}
	}
	f.connected, f.followErr, f.read = true, nil, max(f.read, t.End)
	if f.answer(); urgent || f.moved && time.Since(f.lastRound) >= idleRounds {
		f.offer()
	}
	return f.ctx.Err()
}

func (f *follower) Durable() connectors.Mark {
	f.mu.Lock()
	read := f.read
	f.mu.Unlock()
	return f.StreamConfig.Durable(read)
}
