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

// Position is all that is needed to resume a split.
type Position struct {
	// Offset is the connector's own. In a Delivery, nil means that the split can be forgotten.
	Offset    []byte
	Watermark int64
}

// Positions holds a position for each split id.
type Positions map[string]Position

// The stored form is a version byte, the watermark in eight bytes, and the offset.
const (
	positionVersion = 1
	positionHeader  = 1 + 8
)

// Append appends the stored form.
func (p Position) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, positionVersion), uint64(p.Watermark))
	return append(dst, p.Offset...)
}

// ParsePosition reads what Append wrote. The result shares no memory with it.
func ParsePosition(stored []byte) (Position, error) {
	if len(stored) < positionHeader || stored[0] != positionVersion {
		return Position{}, pgerr.New(pgerr.DataCorrupted, "stored source position is not valid")
	}
	watermark := int64(binary.BigEndian.Uint64(stored[1:]))
	return Position{Offset: bytes.Clone(stored[positionHeader:]), Watermark: watermark}, nil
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
