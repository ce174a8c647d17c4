package remote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/storage"
)

// ledger is how far a view and its job have come. Its JSON is a stored format.
type ledger struct {
	Identity string     `json:"identity"`
	Owner    catalog.ID `json:"owner"`
	// Engine is the connection with all its options, so that the job can be reached once that has been dropped.
	Engine *catalog.Object `json:"engine"`
	// Serial counts the ledger's commits.
	Serial int64 `json:"serial"`

	// Epoch is that of the job, or while there is none of the next. It starts from Restore, and Settings is a
	// digest of all that it was told.
	Epoch    int64            `json:"epoch"`
	Phase    phase            `json:"phase,omitempty"`
	Settings uint64           `json:"settings,omitempty"`
	Restore  flink.Checkpoint `json:"restore,omitzero"`
	// Harvested is the checkpoint whose output the view has.
	Harvested int64      `json:"harvested"`
	Inputs    []progress `json:"inputs"`
}

// phase is where an epoch is in its life.
type phase string

const (
	idle phase = ""
	// A job is live from just before it is submitted.
	live phase = "live"
	// One that has ended or vanished is fenced, until its output has been taken up to its last checkpoint.
	fenced phase = "fenced"
)

// progress is that of one input.
type progress struct {
	// Written counts the pieces of a relay, and Read those that the job has finished.
	Written int64 `json:"written,omitempty"`
	Read    int64 `json:"read,omitempty"`
	// Files are those of a source that the job reads itself, and Numbered counts all that there have been.
	Files    []followedFile `json:"files,omitempty"`
	Numbered int64          `json:"numbered,omitempty"`
	// Watermark is the last that the job was offered, and Latest the greatest time in any row.
	Watermark int64 `json:"watermark"`
	Latest    int64 `json:"latest"`
	// Passed has the watermark that each task which reads files has passed on.
	Passed []int64 `json:"passed,omitempty"`
}

// followedFile is a file, and how far the job had read it at the harvested checkpoint.
type followedFile struct {
	file.Sighting
	Number    int64 `json:"number"`
	Offset    int64 `json:"offset"`
	Watermark int64 `json:"watermark"`
	// Unseen is why the job could not open it, until it can.
	Unseen string `json:"unseen,omitempty"`
	// Missed is when it was first found to be gone, in Unix seconds.
	Missed int64 `json:"missed,omitempty"`
}

func (p *progress) file(number int64) *followedFile {
	byNumber := func(f followedFile, number int64) int { return cmp.Compare(f.Number, number) }
	if i, found := slices.BinarySearchFunc(p.Files, number, byNumber); found {
		return &p.Files[i]
	}
	return nil
}

func decodeLedger(stored []byte) (*ledger, error) {
	l := &ledger{}
	if err := json.Unmarshal(stored, l); err != nil {
		return nil, fmt.Errorf("reading the ledger of a job: %w", err)
	}
	return l, nil
}

func (l *ledger) encode() []byte {
	stored, _ := json.Marshal(l) // plain data always marshals
	return stored
}

func allLedgers(from *storage.Snapshot) (all []*ledger, _ error) {
	entries := from.Read(checkpoint.Ledgers).Scan(nil, nil)
	for entries.Next() {
		l, err := decodeLedger(entries.Value())
		if err != nil {
			return nil, err
		}
		all = append(all, l)
	}
	return all, entries.Err()
}

func (l *ledger) jobID() string { return flink.JobID(l.Identity, l.Epoch) }

// manifest returns what the job is to be told. In a bounded run a file's last line needs no newline.
func (l *ledger) manifest(bounded bool) flink.Manifest {
	m := flink.Manifest{Epoch: l.Epoch, Serial: l.Serial}
	if l.Phase == fenced {
		m.Epoch++
	}
	for _, p := range l.Inputs {
		supply := flink.Supply{Pieces: p.Written, Watermark: p.Watermark}
		for _, f := range p.Files {
			supply.Files = append(supply.Files, flink.File{
				Number: f.Number, Path: flink.URLOf(f.Path), Size: f.Size, Whole: f.Still || f.Gone || bounded,
				Head: f.Head, HeadBytes: f.EndBytes(),
			})
		}
		m.Inputs = append(m.Inputs, supply)
	}
	return m
}
