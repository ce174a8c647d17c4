package kafka

import (
	"encoding/binary"
	"strconv"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// bookmark is where a partition stands. It is stored, as an anchor is, as the topic's id followed by varints.
type bookmark struct {
	id topicID
	// offset is that of the next record.
	offset int64
	// base is added to offsets to measure the split. It is 0 until they start over, as in a topic that is recreated.
	base int64
}

// anchor is where a source begins in the partitions that it first had. Any other is read from its start.
type anchor struct {
	id      topicID
	offsets []int64
}

var errBadBookmark = pgerr.New(pgerr.DataCorrupted, "stored Kafka offset is not valid")

func (b bookmark) measure() int64 { return b.base + b.offset }

// restartedAt returns the bookmark that follows this one when offsets start over.
func (b bookmark) restartedAt(id topicID, offset int64) bookmark {
	return bookmark{id: id, offset: offset, base: b.measure() + 1 - offset}
}

func (b bookmark) bytes() []byte { return anchor{b.id, []int64{b.offset, b.base}}.bytes() }

func (a anchor) bytes() []byte {
	stored := a.id[:]
	for _, offset := range a.offsets {
		stored = binary.AppendVarint(stored, offset)
	}
	return stored
}

// offset returns where a partition of a topic begins, unless its records begin later.
func (a anchor) offset(id topicID, partition int32) int64 {
	if a.id.differs(id) || int(partition) >= len(a.offsets) {
		return 0
	}
	return a.offsets[partition]
}

func parseAnchor(stored []byte) (a anchor, _ error) {
	for stored = stored[copy(a.id[:], stored):]; len(stored) > 0; {
		offset, width := binary.Varint(stored)
		if width <= 0 {
			return a, errBadBookmark
		}
		a.offsets, stored = append(a.offsets, offset), stored[width:]
	}
	return a, nil
}

// parseBookmarks reads the offsets of splits, whose ids are the numbers of their partitions.
func parseBookmarks(offsets connectors.Offsets) (map[int32]bookmark, error) {
	bookmarks := make(map[int32]bookmark, len(offsets))
	for split, stored := range offsets {
		partition, idErr := strconv.ParseUint(split, 10, 31)
		a, err := parseAnchor(stored)
		if idErr != nil || err != nil || len(a.offsets) != 2 {
			return nil, errBadBookmark
		}
		bookmarks[int32(partition)] = bookmark{id: a.id, offset: a.offsets[0], base: a.offsets[1]}
	}
	return bookmarks, nil
}
