package source

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// NoWatermark is the watermark of a split that has implied none.
const NoWatermark = math.MinInt64

// Position is all that is needed to resume a split, and to judge what it has given in the same way again.
type Position struct {
	// Offset is the connector's own. In a Delivery, nil means that the split can be forgotten.
	Offset []byte
	// End is the connector's measure of the split up to Offset.
	End int64
	// Watermark is what the split's own rows imply.
	Watermark int64
	// floors is how the source's watermark has divided the rows, and ceilings how max_future has.
	floors, ceilings history
}

// Positions holds a position for each split id.
type Positions map[string]Position

// The stored form is a version byte; as varints, the end, the watermark and the two histories; and the offset.
const positionVersion = 2

var errBadPosition = pgerr.New(pgerr.DataCorrupted, "stored source position is not valid")

// Append appends the stored form.
func (p Position) Append(dst []byte) []byte {
	dst = appendNumbers(append(dst, positionVersion), p.End, p.Watermark)
	for _, h := range []history{p.floors, p.ceilings} {
		dst = appendNumbers(dst, int64(len(h)))
		for _, s := range h {
			dst = appendNumbers(dst, s.start, s.low, s.high)
		}
	}
	return append(dst, p.Offset...)
}

// ParsePosition reads what Append wrote. The result shares no memory with it.
func ParsePosition(stored []byte) (p Position, _ error) {
	r := openNumbers(stored)
	p.End, p.Watermark = r.next(), r.next()
	for _, h := range []*history{&p.floors, &p.ceilings} {
		for n := r.next(); n > 0 && r.err == nil; n-- {
			*h = append(*h, stretch{r.next(), limits{r.next(), r.next()}})
		}
	}
	p.Offset = bytes.Clone(r.rest)
	return p, r.err
}

func (p Positions) offsets() connectors.Offsets {
	if p == nil {
		return nil
	}
	offsets := make(connectors.Offsets, len(p))
	for id, position := range p {
		offsets[id] = position.Offset
	}
	return offsets
}

// Frontier is how far time has come in a whole source.
type Frontier struct {
	// Watermark is a time that no row still to come is below.
	Watermark int64
	// Holder names the split that keeps the watermark from rising, if one does.
	Holder string
	// stamp is the latest value of proctime().
	stamp int64
}

// Append appends the stored form: a version byte, the two times as varints, and the holder.
func (f Frontier) Append(dst []byte) []byte {
	return append(appendNumbers(append(dst, positionVersion), f.Watermark, f.stamp), f.Holder...)
}

// ParseFrontier reads what Append wrote.
func ParseFrontier(stored []byte) (f Frontier, _ error) {
	r := openNumbers(stored)
	f.Watermark, f.stamp = r.next(), r.next()
	f.Holder = string(r.rest)
	return f, r.err
}

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// numbers reads the varints after a version byte, and remembers whether any was missing.
type numbers struct {
	rest []byte
	err  error
}

func openNumbers(stored []byte) *numbers {
	if len(stored) == 0 || stored[0] != positionVersion {
		return &numbers{err: errBadPosition}
	}
	return &numbers{rest: stored[1:]}
}

func (r *numbers) next() int64 {
	n, width := binary.Varint(r.rest)
	if width <= 0 {
		r.err = errBadPosition
		return 0
	}
	r.rest = r.rest[width:]
	return n
}
