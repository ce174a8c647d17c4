package sink

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/storage"
)

// progress is how far a sink has durably come. Under the empty key are next and restored, in eight bytes each, then
// identity, a zero byte and state. Under aheadKey is ahead.
type progress struct {
	// next is the first epoch not delivered.
	next uint64
	// restored is the epoch of the backup that the store was made from, until the destination is known not to be beyond
	// it, and then 0. Nothing later is delivered before that has committed.
	restored uint64
	// state is that of the destination which knows the sink by an identity.
	identity string
	state    []byte
	// ahead, unless it is empty, says that this destination has changes from another copy of the data folder. It is
	// kept because the evidence fades: this copy will in time have epochs of those numbers too.
	ahead string
}

var aheadKey = []byte("ahead")

func (p progress) piece(id catalog.ID) *storage.Piece {
	epochs := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, p.next), p.restored)
	record := storage.NewWriter(relation.Collection(id, catalog.PositionsSlot))
	record.Put(nil, 0, slices.Concat(epochs, []byte(p.identity), []byte{0}, p.state))
	record.Put(aheadKey, 0, []byte(p.ahead))
	return record.Finish()
}

func loadProgress(snapshot *storage.Snapshot, id catalog.ID) (progress, error) {
	positions := snapshot.Read(relation.Collection(id, catalog.PositionsSlot))
	stored, found, err := positions.Get(nil, 0)
	if !found || err != nil {
		return progress{}, err
	}
	ahead, _, err := positions.Get(aheadKey, 0)
	identity, state, _ := bytes.Cut(stored[16:], []byte{0})
	return progress{
		next: binary.BigEndian.Uint64(stored), restored: binary.BigEndian.Uint64(stored[8:]),
		identity: string(identity), state: state, ahead: string(ahead),
	}, err
}

// MarkRestored returns the record that has a sink compare its destination with a snapshot that came from a backup.
func MarkRestored(snapshot *storage.Snapshot, id catalog.ID) (*storage.Piece, error) {
	p, err := loadProgress(snapshot, id)
	// The backup may be of a restored store that had not compared yet.
	p.restored = cmp.Or(p.restored, snapshot.Epoch())
	return p.piece(id), err
}

// stateOf returns the state from which a definition's destination resumes.
func (p progress) stateOf(as *catalog.Connector) []byte {
	if p.identity == as.Identity {
		return p.state
	}
	return as.Start
}

// isAhead reports whether a definition's destination has been found to be ahead.
func (p progress) isAhead(as *catalog.Connector) bool {
	return p.ahead != "" && p.identity == as.Identity
}
