package storage

import (
	"bytes"
	"context"

	"github.com/millrace-db/millrace/storage/run"
)

// Nothing tells a run that its entries have been overwritten, so that is found out by sampling. Each time a collection
// has grown by half over what was last known to be live, some of its entries are looked for in newer runs.
const (
	surveySamples = 64
	// minSurveyBytes is the size below which the merging of tiers is left to drop what is dead.
	minSurveyBytes = 16 << 20
	// A collection is bloated if the live share of its bytes is found to be this or less.
	bloatedShare = 0.7
	// A commit waits for the merge of a bloated collection if it would take that a margin beyond both overgrowth times
	// its live bytes and the size that it was found at, so small ones go on for a long time.
	overgrowth, overgrowthMargin = 1.75, 32 << 20
)

// finding is what the last survey or thorough merge of a collection has shown.
type finding struct {
	bytes, liveBytes, liveEntries int
	bloated                       bool
}

// isStale looks at entries as well as bytes, since short values may have replaced long ones.
func (f finding) isStale(now run.Stats) bool {
	return !f.bloated && now.Bytes >= minSurveyBytes && (2*now.Bytes > 3*f.liveBytes || 2*now.Entries > 3*f.liveEntries)
}

func (f finding) forbids(bytes int) bool {
	return f.bloated && bytes > max(int(overgrowth*float64(f.liveBytes)), f.bytes)+overgrowthMargin
}

func findingOf(all run.Stats, liveShare float64) finding {
	live := func(n int) int { return int(liveShare * float64(n)) }
	return finding{all.Bytes, live(all.Bytes), live(all.Entries), liveShare <= bloatedShare}
}

// survey samples the collections that enqueue finds stale.
func (m *merger) survey(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.surveyor.wake:
		}
		for ctx.Err() == nil && m.surveyNext() {
		}
	}
}

func (m *merger) surveyNext() (more bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id := range m.surveyor.queued {
		known := m.findings[id]
		m.mu.Unlock()
		found := m.examine(id)
		m.mu.Lock()
		if m.findings[id] == known { // A merge that has ended meanwhile knows better.
			m.findings[id] = found
		}
		delete(m.surveyor.queued, id)
		m.enqueue(id)
		return true
	}
	return false
}

// examine leaves a run that cannot be read for its readers to report.
func (m *merger) examine(id ID) finding {
	snapshot := m.store.Committed()
	defer snapshot.Release()
	runs := snapshot.tree.get(id)
	all, dead := runs.stats(), 0
	for sample := 0; sample < surveySamples && len(runs) > 1; sample++ {
		if runs.isOverwritten(m.store, (2*sample+1)*all.Bytes/(2*surveySamples)) {
			dead++
		}
	}
	return findingOf(all, 1-float64(dead)/surveySamples)
}

// isOverwritten reports whether a newer run has the key of the entry at an offset in all the runs' bytes. What has been
// trimmed does not count, since it goes without a merge.
func (l runList) isOverwritten(s *Store, offset int) bool {
	for ; offset >= l[0].Bytes; l = l[1:] {
		offset -= l[0].Bytes
	}
	e, err := l[0].EntryAt(s.cache, offset)
	if err != nil || bytes.Compare(e.Key, l[0].Low) < 0 {
		return false
	}
	for _, newer := range l[1:] {
		if _, found, _ := newer.Get(s.cache, e.Key, run.HashGroup(e.Key[:e.Group])); found {
			return true
		}
	}
	return false
}
