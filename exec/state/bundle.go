package state

import "encoding/binary"

// BundleSize is the size at which a bundle should be cut.
const BundleSize = 32 << 10

// A Bundle is many weighted rows in one stored value, for rows that are never retracted and so never
// looked up one by one. Each is a varint weight, a uvarint length and the encoded row.
type Bundle []byte

// Add returns the bundle with one more row.
func (b Bundle) Add(row []byte, weight int64) Bundle {
	return append(binary.AppendUvarint(binary.AppendVarint(b, weight), uint64(len(row))), row...)
}

// All yields each row and its weight.
func (b Bundle) All(yield func(row []byte, weight int64) bool) {
	for len(b) > 0 {
		weight, n := binary.Varint(b)
		length, m := binary.Uvarint(b[n:])
		row := b[n+m:][:length]
		if b = b[n+m+len(row):]; !yield(row, weight) {
			return
		}
	}
}
