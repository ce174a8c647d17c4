package storage

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/run"
)

// member is a run in a collection. Its keys below Low have been trimmed; Low is always within the run's range.
type member struct {
	run.Tail
	seq uint64 // greater is newer
}

func newMember(r *run.Run, seq uint64) member { return member{run.Tail{Run: r, Low: r.First}, seq} }

// runList is the runs of a collection, oldest first. It is never changed in place.
type runList []member

func (l runList) stats() (total run.Stats) {
	for _, m := range l {
		total.Add(m.Stats)
	}
	return total
}

// bounds returns the least and the greatest key that the runs, of which there must be one, may hold.
func (l runList) bounds() (low, last []byte) {
	low, last = l[0].Low, l[0].Last
	for _, m := range l[1:] {
		if bytes.Compare(m.Low, low) < 0 {
			low = m.Low
		}
		last = maxKey(last, m.Last)
	}
	return low, last
}

// extents returns the blobs that the runs need, coalesced.
func (l runList) extents() (all []disk.Extent) {
	for _, m := range l {
		all = append(all, m.Extents...)
	}
	return disk.Coalesce(all)
}

// search returns the position of the first run that is not older than seq, and whether that run has it.
func (l runList) search(seq uint64) (int, bool) {
	return slices.BinarySearchFunc(l, seq, func(m member, seq uint64) int { return cmp.Compare(m.seq, seq) })
}

// trim returns the list without the keys below floor.
func (l runList) trim(floor []byte) runList {
	var kept runList
	for _, m := range l {
		if bytes.Compare(m.Last, floor) >= 0 {
			m.Low = maxKey(m.Low, floor)
			kept = append(kept, m)
		}
	}
	return kept
}

// replace returns the list with merged, which may be nil, in place of the adjacent runs that it was made from. Those
// may have been trimmed or dropped since the merge began, and then so is merged: no trim can have been above the least
// key that they still show, and nothing below that key is live.
func (l runList) replace(inputs runList, merged *run.Run) runList {
	start, _ := l.search(inputs[0].seq)
	end, _ := l.search(inputs[len(inputs)-1].seq + 1)
	var output runList
	if start < end && merged != nil {
		low, _ := l[start:end].bounds()
		output = runList{newMember(merged, l[start].seq)}.trim(low)
	}
	return slices.Concat(l[:start], output, l[end:])
}

func maxKey(a, b []byte) []byte {
	if bytes.Compare(b, a) > 0 {
		return b
	}
	return a
}
