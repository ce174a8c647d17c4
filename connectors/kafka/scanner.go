package kafka

import (
	"cmp"
	"context"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/millrace-db/millrace/connectors"
)

// Unless the driver insists, new partitions may go unnoticed for layoutLifetime, and a topic that has been quiet for
// quietAfter is surveyed only every quietInterval.
const (
	layoutLifetime = time.Second
	quietAfter     = 2 * time.Second
	quietInterval  = 175 * time.Millisecond
)

// pass is what a scanner shares with its loads and chunks. It never changes.
type pass struct {
	*source
	ctx          context.Context
	cluster      *cluster
	wanted       []bool
	wantsHeaders bool
	// fetching has an entry for each fetch under way.
	fetching chan struct{}
}

func (p *pass) nameOf(partition int32) string { return p.topic + "/" + splitOf(partition) }

// scanner is one pass over a topic.
type scanner struct {
	*pass
	cancel context.CancelFunc
	// until is nil unless this is a replay.
	until      map[int32]bookmark
	partitions map[string]*partition
	layout     layout
	// laidOut is when the layout was asked for. It is zero if that is in doubt.
	laidOut time.Time
	// surveyed is when the ends were last found, and stirred when there was last something to read.
	surveyed, stirred time.Time
	insisted          bool
	// loadBytes is each partition's share of the read-ahead.
	loadBytes int
	faults
	// stopped is an error that no later poll can mend.
	stopped error
}

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	ctx, cancel := context.WithCancel(cmp.Or(scope.Context, context.Background()))
	c, _ := newCluster(s.options) // newSource has tried them
	sc := &scanner{
		pass:   &pass{source: s, ctx: ctx, cluster: c, wanted: scope.Wanted, fetching: make(chan struct{}, maxFetches)},
		cancel: cancel, partitions: map[string]*partition{},
		faults: faults{follows: !scope.Once && scope.Until == nil},
	}
	for i, field := range s.fields {
		sc.wantsHeaders = sc.wantsHeaders || strings.HasPrefix(field.Include, "header") && scope.Wanted[i]
	}
	from, err := parseBookmarks(scope.From)
	if scope.Until != nil && err == nil {
		sc.until, err = parseBookmarks(scope.Until)
	}
	sc.stopped = err
	for number, at := range from {
		if _, replayed := sc.until[number]; replayed || sc.until == nil {
			sc.add(number, at).known = true
		}
	}
	for number, until := range sc.until {
		if _, begun := from[number]; !begun {
			sc.add(number, bookmark{until.id, min(s.anchor.offset(until.id, number), until.offset), until.base})
		}
		sc.partitions[splitOf(number)].latest = until.offset
	}
	return sc
}

func (s *scanner) add(number int32, at bookmark) *partition {
	p := &partition{number: number, at: at, end: at.offset}
	s.partitions[splitOf(number)] = p
	return p
}

func (s *scanner) Insist() { s.insisted = true }

func (s *scanner) Poll() (splits []string, _ error) {
	if s.stopped != nil {
		return nil, s.stopped
	}
	if s.insisted || time.Since(s.laidOut) > layoutLifetime {
		s.laidOut = time.Time{}
	}
	if !s.laidOut.IsZero() && s.surveyed.Sub(s.stirred) > quietAfter && time.Since(s.surveyed) < quietInterval {
		return nil, nil
	}
	s.wasFailing, s.fault = s.fault != nil, nil
	if err := s.endure(s.survey); err != nil && !s.canGoOn() {
		return nil, err
	}
	behind := s.noteEnds()
	s.unfinished = len(behind)
	if s.surveyed, s.insisted = time.Now(), false; len(behind) > 0 {
		s.stirred = s.surveyed
	}
	s.loadBytes = min(max(readAheadBytes/(len(behind)+1), minLoadBytes), s.fetchBytes)
	s.readAhead(behind...)
	for _, p := range behind {
		splits = append(splits, splitOf(p.number))
	}
	return splits, nil
}

// noteEnds decides how far to read, and returns the partitions that may have a chunk.
func (s *scanner) noteEnds() (behind []*partition) {
	// While a backlog lasts the ends stay, or a busy partition that is read first would starve the others. That
	// of a partition which is failing could last for ever.
	backlog := false
	for _, p := range s.partitions {
		backlog = backlog || p.known && p.at.offset < p.end
	}
	for _, p := range s.partitions {
		if s.insisted || !backlog || !p.known || s.isFailing() {
			p.end = p.latest
		}
		if s.isOrphan(p) || p.cutOff || !p.known || p.at.offset != p.end || len(p.chunks) > 0 {
			behind = append(behind, p)
		}
	}
	return behind
}

// locate finds the partitions and their leaders, if those are in doubt.
func (s *scanner) locate() error {
	if !s.laidOut.IsZero() {
		return nil
	}
	l, err := s.cluster.layout(s.ctx, s.topic)
	if err != nil {
		return err
	}
	if len(l.leaders) < len(s.layout.leaders) && l.id == s.layout.id && l.id != (topicID{}) {
		return s.cluster.explain(kafkago.LeaderNotAvailable) // a topic never shrinks, so this broker is behind
	}
	s.layout, s.laidOut = l, time.Now()
	return nil
}

// survey finds where the partitions end, and cuts off those for which it cannot.
func (s *scanner) survey() error {
	if s.until != nil {
		return nil
	}
	starts, startErr := s.discover()
	ends, endErr := s.offsetsAt(latestTime)
	for _, p := range s.partitions {
		switch {
		case s.isOrphan(p):
			p.cutOff = false
		case ends[p.number] == unanswered, !p.known && starts[p.number] == unanswered:
			p.cut()
		default:
			p.latest, p.cutOff = ends[p.number], false
		}
	}
	return cmp.Or(startErr, endErr)
}

func (s *scanner) offsetsAt(millis int64) ([]int64, error) {
	return s.cluster.offsetsAt(s.ctx, s.topic, s.layout, millis)
}

// discover adds the partitions that are new to the pass. If there are any, it returns where all start.
func (s *scanner) discover() (starts []int64, err error) {
	for number := range int32(len(s.layout.leaders)) {
		p := s.partitions[splitOf(number)]
		if p != nil && (p.known || s.isOrphan(p)) {
			continue
		}
		if starts == nil {
			starts, err = s.offsetsAt(earliestTime)
		}
		if p == nil || p.cutOff {
			s.add(number, bookmark{id: s.layout.id, offset: max(starts[number], s.anchor.offset(s.layout.id, number))})
		}
	}
	return starts, err
}

func (s *scanner) Next(split string) (chunk *connectors.Chunk, _ error) {
	p := s.partitions[split]
	if len(p.chunks) == 0 && !p.cutOff && (s.isOrphan(p) || p.at.offset != p.end) {
		if err := s.endure(func() error { return s.refill(p) }); err != nil {
			if !s.canGoOn() {
				return nil, err
			}
			p.cut()
		}
	}
	if !p.cutOff {
		chunk = s.handOut(p)
	}
	if chunk == nil || chunk.Offset == nil {
		s.unfinished--
	}
	if chunk == nil && s.unfinished == 0 {
		return nil, s.fault
	}
	return chunk, nil
}

func (s *scanner) Status(split string) connectors.SplitStatus {
	p := s.partitions[split]
	if p == nil { // a replay leaves it out
		return connectors.SplitStatus{Outlook: connectors.Finished}
	}
	status := connectors.SplitStatus{Name: s.nameOf(p.number), Unread: max(p.latest-p.at.offset, 0)}
	if status.Outlook = connectors.Expected; status.Unread > 0 || p.cutOff {
		status.Outlook = connectors.Obscured
	}
	return status
}

func (s *scanner) Withholds(time.Time) bool { return s.fault != nil }

func (s *scanner) Close() {
	s.cancel()
	s.cluster.close()
}
