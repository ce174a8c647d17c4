package run

import "encoding/binary"

// Entry is a key with its value or its tombstone.
type Entry struct {
	Key, Value []byte
	Group      int // how many of the key's bytes are its group
	Tombstone  bool
}

// maxHeaderBytes bounds the three lengths that begin an entry.
const maxHeaderBytes = 3 * binary.MaxVarintLen32

// maxSize bounds the size of e encoded.
func (e *Entry) maxSize() int { return maxHeaderBytes + len(e.Key) + len(e.Value) }

func (e *Entry) append(dst []byte) []byte {
	tag := len(e.Value) + 1
	if e.Tombstone {
		tag = 0
	}
	dst = binary.AppendUvarint(dst, uint64(len(e.Key)))
	dst = binary.AppendUvarint(dst, uint64(tag))
	dst = binary.AppendUvarint(dst, uint64(e.Group))
	return append(append(dst, e.Key...), e.Value...)
}

// decode reads the entry that data begins with and returns its size. The data has passed its checksum.
func (e *Entry) decode(data []byte) int {
	keyLen, tag, group, start := int(data[0]), int(data[1]), int(data[2]), 3
	if keyLen|tag|group >= 0x80 {
		keyLen, tag, group, start = decodeLongHeader(data)
	}
	split := start + keyLen
	end := split + max(tag-1, 0)
	e.Key, e.Value, e.Group, e.Tombstone = data[start:split:split], data[split:end:end], group, tag == 0
	return end
}

// keyOf returns the key of the entry that data begins with.
func keyOf(data []byte) []byte {
	keyLen, start := int(data[0]), 3
	if data[0]|data[1]|data[2] >= 0x80 {
		keyLen, _, _, start = decodeLongHeader(data)
	}
	return data[start : start+keyLen]
}

func decodeLongHeader(data []byte) (keyLen, tag, group, size int) {
	k, a := binary.Uvarint(data)
	t, b := binary.Uvarint(data[a:])
	g, c := binary.Uvarint(data[a+b:])
	return int(k), int(t), int(g), a + b + c
}
