package storage

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/storage/run"
)

const (
	// A collection is left alone below fewRuns. From there on it merges tiers of tierWidth runs, and from manyRuns on
	// tiers of two. At tooManyRuns commits wait; there are never that many tiers, so there is a merge to wait for.
	fewRuns     = 8
	manyRuns    = 24
	tooManyRuns = 48
	tierWidth   = 4
	// smallestTier is the size below which runs count as equal.
	smallestTier = 256

	// minWaste is how many dead entries scans must have skipped before a merge is worth a write.
	minWaste = 1024
	// minGarbageBytes is the size below which dead entries are not merged away for their space alone.
	minGarbageBytes = 256 << 10
)

// span is the runs [start, end) of a collection.
type span struct{ start, end int }

// tiers returns the spans of similar runs that are due for a merge, newest first. A tier takes in older runs until one
// is more than twice its largest, so an entry is rewritten about once each time the collection grows fourfold.
func tiers(runs runList, busy func(member) bool) []span {
	if len(runs) < fewRuns {
		return nil
	}
	width := tierWidth
	if len(runs) >= manyRuns {
		width = 2
	}
	var due []span
	for end := len(runs); end > 0; {
		start, largest := end, max(runs[end-1].Bytes, smallestTier)
		for start > 0 && !busy(runs[start-1]) && runs[start-1].Bytes <= 2*largest {
			start--
			largest = max(largest, runs[start].Bytes)
		}
		if end-start >= width {
			due = append(due, span{start, end})
		}
		end = min(start, end-1)
	}
	return due
}

// wasteful reports whether all of a collection's runs should be merged to drop dead entries: either most entries seem
// to be dead, or scans have skipped so many that the merge costs about what they have already lost.
func wasteful(runs runList, skipped int) bool {
	total := runs.stats()
	if len(runs) < 2 && total.Tombstones == 0 {
		return false
	}
	return skipped >= max(minWaste, total.Entries/3) ||
		total.Bytes >= minGarbageBytes && total.Tombstones >= total.Entries/3+1
}

// trimmed reports whether a run may be holding on to a worthwhile amount of trimmed keys.
func (m member) trimmed() bool { return m.Bytes >= minGarbageBytes && !bytes.Equal(m.Low, m.First) }

// mostlyTrimmed reports whether merging a run on its own would free half of it. A run that cannot be read is left for
// its readers to report.
func (m member) mostlyTrimmed(cache *run.Cache) bool {
	if !m.trimmed() {
		return false
	}
	live, err := m.BytesFrom(cache, m.Low)
	return err == nil && live <= m.Bytes/2
}

// mayNeedMerge is a quick test that is true whenever dueMerges would find something.
func mayNeedMerge(runs runList, skipped int) bool {
	return len(runs) >= fewRuns || wasteful(runs, skipped) || slices.ContainsFunc(runs, member.trimmed)
}

// dueMerges returns the spans worth merging that have no busy run, the most urgent first. They may overlap.
func dueMerges(runs runList, skipped int, busy func(member) bool, cache *run.Cache) []span {
	var due []span
	if wasteful(runs, skipped) && !slices.ContainsFunc(runs, busy) {
		due = append(due, span{0, len(runs)})
	}
	due = append(due, tiers(runs, busy)...)
	for i, m := range runs {
		if !busy(m) && m.mostlyTrimmed(cache) {
			due = append(due, span{i, i + 1})
		}
	}
	return due
}

// minorShare is the fraction of a collection's bytes that a thorough merge may leave out.
const minorShare = 8

func isThorough(runs runList, s span) bool {
	return s.start == 0 && runs[s.end:].stats().Bytes <= runs.stats().Bytes/minorShare
}

// reliefFirst turns the due merges of a bloated collection into a thorough one, as soon as enough of the runs are free,
// and those that are too small to keep it waiting.
func reliefFirst(runs runList, due []span, busy func(member) bool) []span {
	due = slices.DeleteFunc(due, func(s span) bool {
		return runs[s.start:s.end].stats().Bytes > runs.stats().Bytes/minorShare
	})
	free := span{0, len(runs)}
	if first := slices.IndexFunc(runs, busy); first >= 0 {
		free.end = first
	}
	if free.end > 0 && isThorough(runs, free) {
		return slices.Insert(due, 0, free)
	}
	return due
}

// canPurge reports whether the tombstones in a span hide nothing outside it, because no older run shares its range.
func canPurge(runs runList, s span) bool {
	low, last := runs[s.start:s.end].bounds()
	return !slices.ContainsFunc(runs[:s.start], func(older member) bool {
		return bytes.Compare(older.Low, last) <= 0 && bytes.Compare(low, older.Last) <= 0
	})
}
