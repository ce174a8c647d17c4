package kafka

import (
	"cmp"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// isOrphan reports whether a partition's bookmark is for an earlier topic of the same name.
func (s *scanner) isOrphan(p *partition) bool {
	return p.at.id.differs(s.layout.id) || int(p.number) >= len(s.layout.leaders)
}

// adopt moves an orphan to the start of the topic that there is now.
func (s *scanner) adopt(p *partition) error {
	p.ahead, p.rest = nil, nil
	until, replayed := s.until[p.number]
	exists := int(p.number) < len(s.layout.leaders)
	switch {
	case !exists && p.at.id == s.layout.id && p.at.id != topicID{}: // a topic never shrinks, so the broker is behind
		return s.cluster.explain(kafkago.LeaderNotAvailable)
	case replayed && (!exists || until.id.differs(s.layout.id)):
		return nil
	case replayed:
		p.at = bookmark{id: until.id, base: until.base}
		return s.refill(p)
	}
	loss := fmt.Sprintf("Kafka topic %q was deleted and created again, with any records that had not been read", s.topic)
	if p.gone = !exists && s.skipsLost; !exists {
		return s.permitLoss(loss)
	}
	start, end, err := s.bounds(p)
	if err != nil {
		return err
	}
	return s.skip(p, p.at.restartedAt(s.layout.id, start), end, loss)
}

// relocate moves a partition whose offset the broker does not have.
func (s *scanner) relocate(p *partition) error {
	start, end, err := s.bounds(p)
	name, to := s.nameOf(p.number), p.at
	switch {
	case err != nil:
		return err
	case p.at.offset < start && (s.until != nil || !p.known): // it went before it was asked for
		p.at.offset = min(start, p.end)
		return s.refill(p)
	case p.at.offset > end && s.until != nil:
		p.end = p.at.offset
		return nil
	case p.at.offset < start:
		to.offset = start
		return s.skip(p, to, end, fmt.Sprintf("Kafka deleted offsets %d to %d of %s before they were read: %d lost",
			p.at.offset, start-1, name, start-p.at.offset))
	case p.at.offset > end:
		if to = to.restartedAt(to.id, end); to.id == (topicID{}) { // then it is more likely a new topic than a shorter one
			to = p.at.restartedAt(to.id, start)
		}
		return s.skip(p, to, end, fmt.Sprintf("Kafka partition %s now ends at offset %d, though it was read up to %d",
			name, end, p.at.offset))
	}
	return s.cluster.explain(kafkago.OffsetNotAvailable) // a new leader was still catching up
}

func (s *scanner) bounds(p *partition) (start, end int64, _ error) {
	starts, startErr := s.offsetsAt(earliestTime)
	ends, endErr := s.offsetsAt(latestTime)
	if start, end = starts[p.number], ends[p.number]; start == unanswered || end == unanswered {
		return 0, 0, cmp.Or(startErr, endErr, s.cluster.explain(kafkago.LeaderNotAvailable))
	}
	return start, end, nil
}

// skip passes over a loss, if the user allows it, and leaves a rejected record in its place.
func (s *scanner) skip(p *partition, to bookmark, end int64, loss string) error {
	if err := s.permitLoss(loss); err != nil {
		return err
	}
	notice := newRecords(s.pass, p.number, to.offset)
	notice.reject(p.at.offset, loss)
	notice.broken[0].Start = p.at.measure() - to.base
	p.at, p.end, p.latest, p.chunks = to, end, end, []*records{notice}
	return nil
}

// permitLoss stops the scanner, unless the user chose to skip what is lost.
func (s *scanner) permitLoss(loss string) error {
	if !s.skipsLost {
		s.stopped = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s", loss).
			Hintf("To go on without what is lost, run ALTER SOURCE ... SET (%s = 'skip').", optionLost)
	}
	return s.stopped
}
