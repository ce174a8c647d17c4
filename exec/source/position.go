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
	// failures counts the records just before Offset that no consumer could use.
	failures int
}

// Positions holds a position for each split id.
type Positions map[string]Position

// The stored form is a version byte; as varints, the end, the watermark, the failures and the two histories; and the
// offset.
const positionVersion = 3

var errBadPosition = pgerr.New(pgerr.DataCorrupted, "stored source position is not valid")

// Append appends the stored form.
func (p Position) Append(dst []byte) []byte {
	dst = appendNumbers(append(dst, positionVersion), p.End, p.Watermark, int64(p.failures))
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
	p.End, p.Watermark, p.failures = r.next(), r.next(), int(r.next())
	for _, h := range []*history{&p.floors, &p.ceilings} {
		for n := r.next(); n > 0 && r.err == nil; n-- {
			*h = append(*h, stretch{r.next(), limits{r.next(), r.next()}})
		}
	}
	p.Offset = bytes.Clone(r.rest)
	return p, r.err
}

// Offsets returns the connector's part of the positions.
func (p Positions) Offsets() connectors.Offsets {
	if p == nil {
		return nil
	}
	offsets := make(connectors.Offsets, len(p))
	for id, position := range p {
		offsets[id] = position.Offset
	}
	return offsets
}

// Frontier is how far time has come in a whole source, and what its records have shown.
type Frontier struct {
	// Watermark is a time that no row still to come is below.
	Watermark int64
	// Holder names the split that keeps the watermark from rising, if one does.
	Holder string
	// stamp is the latest value of proctime().
	stamp  int64
	fields presence
}

// Append appends the stored form: a version byte, the two times and the number of fields as varints, the fields and
// the holder.
func (f Frontier) Append(dst []byte) []byte {
	dst = appendNumbers(append(dst, positionVersion), f.Watermark, f.stamp, int64(len(f.fields)))
	return append(append(dst, f.fields...), f.Holder...)
}

// ParseFrontier reads what Append wrote.
func ParseFrontier(stored []byte) (f Frontier, _ error) {
	r := openNumbers(stored)
	f.Watermark, f.stamp = r.next(), r.next()
	fields := r.next()
	if fields < 0 || fields > int64(len(r.rest)) {
		return f, errBadPosition
	}
	f.fields, f.Holder = presence(r.rest[:fields]), string(r.rest[fields:])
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
