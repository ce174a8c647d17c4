package kafka

import (
	"errors"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/millrace-db/millrace/connectors"
)

// partition is what a scanner knows of a split.
type partition struct {
	number int32
	// at is where the chunks handed out end, and known says that the driver has it. It is told even of an empty
	// partition, so that it waits for that one's rows, and so that their loss would be noticed.
	at    bookmark
	known bool
	// end is the offset to read up to, and latest the last stable offset.
	end, latest int64
	// chunks follow at. They are followed by the load ahead or, if there is none, by the batches in rest.
	chunks []*records
	ahead  *load
	rest   *batches
	// gone says that the topic has been recreated without it.
	gone bool
	// cutOff says that it cannot be read before the next poll.
	cutOff bool
}

func splitOf(partition int32) string { return strconv.Itoa(int(partition)) }

// loaded returns the offset after the chunks.
func (p *partition) loaded() int64 {
	if len(p.chunks) == 0 {
		return p.at.offset
	}
	return p.chunks[len(p.chunks)-1].end
}

// cut gives up on a partition until the next poll. The load ahead goes too, lest its error be met after the fault ends.
func (p *partition) cut() { p.cutOff, p.ahead = true, nil }

// readAhead starts a load for each partition that needs one. Those with one leader share a request.
func (s *scanner) readAhead(partitions ...*partition) {
	byLeader := map[int32][]*load{}
	for _, p := range partitions {
		if p.ahead != nil || p.cutOff || s.isOrphan(p) || p.loaded() == p.end {
			continue
		}
		p.ahead = &load{
			pass: s.pass, partition: p.number, from: p.loaded(), reached: p.loaded(), before: p.end,
			maxBytes: s.loadBytes, done: make(chan struct{}),
		}
		if p.rest != nil {
			go p.ahead.read(p.rest)
			p.rest = nil
		} else {
			leader := s.layout.leaders[p.number]
			byLeader[leader] = append(byLeader[leader], p.ahead)
		}
	}
	for leader, loads := range byLeader {
		go s.fetch(fetch{topic: s.topic, id: s.layout.id, leader: leader, maxBytes: s.loadBytes, wait: fetchWait}, loads)
	}
}

// refill waits for a partition's next chunks.
func (s *scanner) refill(p *partition) error {
	if s.isOrphan(p) {
		return s.adopt(p)
	}
	if s.readAhead(p); p.ahead == nil {
		return nil
	}
	l := p.ahead
	select {
	case <-l.done:
	case <-s.ctx.Done():
		return s.cluster.explain(s.ctx.Err())
	}
	switch p.ahead = nil; {
	case errors.Is(l.err, kafkago.OffsetOutOfRange):
		return s.relocate(p)
	case l.err != nil:
		return l.err
	case l.from >= l.before: // the broker has the offset, but does not count it as committed yet
		p.end = max(p.end, l.from)
		return s.refill(p)
	case l.reached == l.from: // it has records to send, but did not find them in time
		return s.cluster.explain(kafkago.RequestTimedOut)
	}
	p.chunks, p.rest = l.chunks, l.rest
	s.readAhead(p)
	return nil
}

// handOut moves a partition past its next chunk, if it has one.
func (s *scanner) handOut(p *partition) *connectors.Chunk {
	chunk := new(connectors.Chunk)
	switch until, replayed := s.until[p.number]; {
	case p.gone:
		delete(s.partitions, splitOf(p.number))
		return chunk
	case len(p.chunks) > 0:
		r := p.chunks[0]
		p.chunks, p.at.offset, r.base = p.chunks[1:], r.end, p.at.base
		if len(r.messages)+len(r.broken) > 0 {
			chunk.Records = r
		} else {
			r.Release()
		}
		if !replayed && s.layout.id != (topicID{}) && !s.isOrphan(p) {
			p.at.id = s.layout.id // which a broker may have had none of before it was upgraded
		}
		if chunk.Records != nil {
			r.topic = p.at.id
		}
	case replayed && p.at != until: // the rest is gone
		p.at, p.end = until, until.offset
	case p.known:
		return nil
	}
	p.known, chunk.Offset, chunk.End = true, p.at.bytes(), p.at.measure()
	return chunk
}
