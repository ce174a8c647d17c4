// Package rejects stores and reads what could not be used: the records that a source rejected, and the rows
// on which a view's expressions fail. Both commit with the epoch that they belong to, so they are exact.
package rejects

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/storage"
)

// Kept is how many of a relation's rejected records or failing rows can be read back.
const Kept = 1000

// Record is a rejected record. Its JSON is a stored format.
type Record struct {
	Reason   string    `json:"reason"`
	Position string    `json:"position"`
	Message  string    `json:"message"`
	Payload  string    `json:"payload"`
	At       time.Time `json:"at"`
}

// Log gathers one source's rejected records until they are sealed.
type Log struct {
	owner  catalog.ID
	counts map[string]int64
	// recent holds the records not yet sealed, the last of which is number total−1.
	recent         []Record
	total          int64
	changed, reset bool
}

// OpenLog resumes a source's log.
func OpenLog(from *storage.Snapshot, owner catalog.ID) (*Log, error) {
	counts, err := Counts(from, owner)
	l := &Log{owner: owner, counts: counts}
	for _, count := range counts {
		l.total += count
	}
	return l, err
}

// Add counts a rejection and keeps it among the latest, with the time on the wall clock. It returns what it keeps.
func (l *Log) Add(r source.Rejection, now int64) Record {
	if len(l.recent) == 2*Kept {
		l.recent = append(l.recent[:0], l.recent[Kept:]...)
	}
	record := Record{r.Reason, connectors.ValidText(r.Position), r.Message, r.Payload, time.UnixMicro(now)}
	l.recent = append(l.recent, record)
	l.counts[r.Reason]++
	l.total, l.changed = l.total+1, true
	return record
}

// Kept returns what Records will, once the log has been sealed after a snapshot.
func (l *Log) Kept(base *storage.Snapshot) (records []Record, err error) {
	if !l.reset {
		records, err = Records(base, l.owner)
	}
	records = append(records, l.recent...)
	return records[max(len(records)-Kept, 0):], err
}

// Reset forgets everything, for a source that starts again from its beginning.
func (l *Log) Reset() {
	for reason := range l.counts {
		l.counts[reason] = 0
	}
	l.recent, l.total, l.changed, l.reset = nil, 0, len(l.counts) > 0, len(l.counts) > 0
}

// Seal adds what has changed to an epoch that follows the snapshot.
func (l *Log) Seal(base *storage.Snapshot, changes *storage.Changes) error {
	if !l.changed {
		return nil
	}
	id := relation.Collection(l.owner, catalog.RejectedSlot)
	records, counts := storage.NewDraft(id), storage.NewDraft(relation.Collection(l.owner, catalog.RejectedCountsSlot))
	old := base.Read(id).Scan(nil, nil)
	for l.reset && old.Next() {
		records.Delete(old.Key(), len(old.Key()))
	}
	for i, record := range l.recent {
		key := numberKey(l.total - int64(len(l.recent)-i))
		value, _ := json.Marshal(record) // plain data always marshals
		records.Put(key, len(key), value)
	}
	for reason, count := range l.counts {
		counts.Put([]byte(reason), len(reason), binary.AppendVarint(nil, count))
	}
	changes.Pieces = append(changes.Pieces, records.Seal(), counts.Seal())
	changes.Trim[id] = numberKey(max(l.total-Kept, 0))
	l.recent, l.changed, l.reset = nil, false, false
	return old.Err()
}

func numberKey(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// Counts returns how many records a source has rejected, by reason.
func Counts(from *storage.Snapshot, owner catalog.ID) (map[string]int64, error) {
	counts, entries := map[string]int64{}, from.Read(relation.Collection(owner, catalog.RejectedCountsSlot)).Scan(nil, nil)
	for entries.Next() {
		if count := state.Count(entries.Value()); count > 0 {
			counts[string(entries.Key())] = count
		}
	}
	return counts, entries.Err()
}

// Records returns a source's latest rejected records, oldest first.
func Records(from *storage.Snapshot, owner catalog.ID) ([]Record, error) {
	var records []Record
	entries := from.Read(relation.Collection(owner, catalog.RejectedSlot)).Scan(nil, nil)
	for entries.Next() {
		var record Record
		if err := json.Unmarshal(entries.Value(), &record); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, entries.Err()
}
