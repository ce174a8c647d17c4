package run

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// maxLanes is the most runs that AppendValues merges.
const maxLanes = 8

// lane is a copy of a cursor's place in its block, which can move on and leave the cursor as it is.
type lane struct {
	Entry
	// high and low are the first 16 bytes of the key, padded with zeros.
	high, low uint64
	cursor    *cursor
	// from is the block from the entry on, or nil while that is the cursor's own. rest is what follows the entry.
	from, rest []byte
}

func (l *lane) advance() {
	l.from, l.rest = l.rest, l.rest[l.decode(l.rest):]
	l.high, l.low = leadOf(l.Key)
}

func leadOf(key []byte) (high, low uint64) {
	if n := min(len(key), 16); n >= 8 {
		return binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[n-8:]) << (8 * uint(16-n))
	}
	for i, c := range key {
		high |= uint64(c) << (56 - 8*uint(i))
	}
	return high, 0
}

// AppendValues moves a forward scan through entries that come before a limit, unless that is nil, and appends their
// values up to a length. It is a faster Next for the common case, and stops short of anything else: the end of a block,
// a tombstone, a key that is in two runs. The current entry must have been read.
func (s *Scanner) AppendValues(values [][]byte, length int, limit []byte) [][]byte {
	top := s.heap[0]
	if len(top.rest) == 0 || top.behind != nil || len(s.heap) > maxLanes {
		return values
	}
	var room [maxLanes]lane
	lanes, limit := s.lanes(room[:0], limit)
	if slices.ContainsFunc(s.heap[1:], func(c *cursor) bool { return bytes.Equal(c.Key, top.Key) }) {
		return values
	}
	// last is the lane of the latest entry passed, which is where its cursor must stay.
	last, lastFrom := 0, []byte(nil)
	for len(values) < length && len(lanes[last].rest) > 0 {
		lanes[last].advance()
		next, distinct := least(lanes)
		l := &lanes[next]
		if !distinct || l.Tombstone || limit != nil && bytes.Compare(l.Key, limit) >= 0 {
			lanes[last].from = lastFrom
			break
		}
		values, last, lastFrom = append(values, l.Value), next, l.from
	}
	for i := range lanes {
		if l := &lanes[i]; l.from != nil {
			l.cursor.take(l.from)
		}
	}
	slices.SortFunc(s.heap, func(a, b *cursor) int { return cmp.Or(bytes.Compare(a.Key, b.Key), a.age-b.age) })
	return values
}

// lanes returns a lane for each cursor that is within a block, the current one first, and lowers the limit to the keys
// of the others. It drops a limit that lies beyond the current block.
func (s *Scanner) lanes(lanes []lane, limit []byte) ([]lane, []byte) {
	for _, c := range s.heap {
		if !c.unread && len(c.blocks) > 0 {
			high, low := leadOf(c.Key)
			lanes = append(lanes, lane{Entry: c.Entry, high: high, low: low, cursor: c, rest: c.rest})
		} else if limit == nil || bytes.Compare(c.Key, limit) < 0 {
			limit = c.Key
		}
	}
	if bytes.Compare(s.heap[0].blocks[0].Last, limit) < 0 {
		return lanes, nil
	}
	return lanes, limit
}

// least returns the lane with the least key, unless it meets two with the same. The runs of different workers
// interleave at random, so it chooses by arithmetic: a branch would be mispredicted half the time.
func least(lanes []lane) (first int, distinct bool) {
	for i := 1; i < len(lanes); i++ {
		a, b := &lanes[i], &lanes[first]
		low, borrow := bits.Sub64(a.low, b.low, 0)
		high, less := bits.Sub64(a.high, b.high, borrow)
		if high|low == 0 {
			order := bytes.Compare(a.Key, b.Key)
			if order == 0 {
				return first, false
			}
			less = uint64(order) >> 63
		}
		first += (i - first) * int(less)
	}
	return first, true
}
