package rejects

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Letter is a row of catalog.Rejections.
type Letter struct {
	Relation string
	Record
}

// BatchOf returns letters as rows.
func BatchOf(letters []Letter) *batch.Batch {
	var texts [5]*batch.Builder
	for i := range texts {
		texts[i] = batch.NewBuilder(types.Text, len(letters))
	}
	times := make([]types.Timestamptz, len(letters))
	for row, l := range letters {
		for i, text := range [...]string{l.Relation, l.Reason, l.Position, l.Message, l.Payload} {
			texts[i].AppendString(text)
		}
		times[row] = types.TimestamptzOf(l.At)
	}
	var columns []*batch.Vector
	for _, text := range texts {
		columns = append(columns, text.Finish())
	}
	return batch.New(len(letters), append(columns, batch.Of(times...))...)
}

// digest identifies a rejection among those of a source.
type digest = [16]byte

// Set is a stored set of a source's rejections.
type Set struct {
	id       storage.ID
	unsealed map[digest]bool
	cleared  bool
	err      error
}

// NewSet returns the set of a source.
func NewSet(owner catalog.ID) *Set {
	return &Set{id: relation.Collection(owner, catalog.AnnouncedSlot), unsealed: map[digest]bool{}}
}

// Add reports whether a rejection is new to the set. If that cannot be found out, Seal fails.
func (s *Set) Add(base *storage.Snapshot, r source.Rejection) bool {
	text := r.Reason + "\x00" + r.Position + "\x00" + r.Payload
	if r.Columns != nil {
		// The same record can be rejected for other columns.
		text += "\x00" + r.Message
	}
	key := xxh3.HashString128(text).Bytes()
	_, sealed, err := base.Read(s.id).Get(key[:], len(key))
	if err != nil {
		s.err = err
	}
	if s.unsealed[key] || sealed && !s.cleared {
		return false
	}
	s.unsealed[key] = true
	return true
}

// Clear empties the set as of the end of the epoch, and reports whether that needs a Seal.
func (s *Set) Clear(base *storage.Snapshot) bool {
	clear(s.unsealed)
	s.cleared = !base.Read(s.id).Empty()
	return s.cleared
}

// Seal adds what has changed to an epoch.
func (s *Set) Seal(changes *storage.Changes) error {
	draft := storage.NewDraft(s.id)
	for key := range s.unsealed {
		draft.Put(key[:], len(key), nil)
	}
	if changes.Pieces = append(changes.Pieces, draft.Seal()); s.cleared {
		changes.Trim[s.id] = bytes.Repeat([]byte{0xff}, len(digest{})+1)
	}
	s.unsealed, s.cleared = map[digest]bool{}, false
	return s.err
}
