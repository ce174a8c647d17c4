package storage

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/run"
)

const (
	// roundBytes is the input at which a lane stops gathering merges into one commit.
	roundBytes = 2 << 20
	retryAfter = 10 * time.Second
)

// merger merges committed runs in the background, as policy.go decides.
type merger struct {
	store *Store
	lanes []*lane
	// surveyor has the collections whose findings are stale.
	surveyor queue

	mu       sync.Mutex
	progress sync.Cond // a round has ended, or the store has closed
	busy     map[*run.Run]bool
	skipped  map[ID]int // dead entries that scans have skipped since the last full merge
	findings map[ID]finding
	closed   bool
}

// queue is the collections that a goroutine is to look at. It is guarded by merger.mu.
type queue struct {
	queued map[ID]bool
	wake   chan struct{}
}

func newQueue() queue { return queue{map[ID]bool{}, make(chan struct{}, 1)} }

func (q queue) add(id ID) {
	q.queued[id] = true
	signal(q.wake)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// lane is a goroutine that does the merges of one size, so that a long merge never holds up the short ones.
type lane struct {
	queue
	above, upTo int // bytes of input
	// failed has the collections to leave alone for a while. It is guarded by merger.mu.
	failed map[ID]bool
}

// job is the merge of some adjacent runs of a collection.
type job struct {
	id     ID
	inputs runList
	purge  bool
	// thorough says that the inputs are nearly all of the collection.
	thorough bool
	output   *run.Run
	err      error
}

func newMerger(s *Store) *merger {
	m := &merger{store: s, busy: map[*run.Run]bool{}, skipped: map[ID]int{}, findings: map[ID]finding{}}
	m.surveyor = newQueue()
	m.progress.L = &m.mu
	above := 0
	for _, upTo := range []int{roundBytes, 256 << 20, math.MaxInt} {
		m.lanes = append(m.lanes, &lane{newQueue(), above, upTo, map[ID]bool{}})
		above = upTo
	}
	return m
}

func (m *merger) committedRuns(id ID) runList { return m.store.committed.Load().tree.get(id) }

// review has the lanes look at collections that have changed.
func (m *merger) review(ids []ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		m.enqueue(id)
	}
}

// noteWaste records that a scan has skipped dead entries.
func (m *merger) noteWaste(id ID, entries int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.skipped[id] += entries
	if runs := m.committedRuns(id); len(runs) == 0 || wasteful(runs, m.skipped[id]) {
		m.enqueue(id)
	}
}

func (m *merger) enqueue(id ID) {
	runs := m.committedRuns(id)
	if len(runs) == 0 {
		delete(m.skipped, id)
		delete(m.findings, id)
	}
	all, found := runs.stats(), m.findings[id]
	if found.isStale(all) {
		m.surveyor.add(id)
	}
	if !found.bloated && !mayNeedMerge(runs, m.skipped[id]) {
		return
	}
	for _, l := range m.lanes {
		if all.Bytes > l.above && !l.failed[id] {
			l.add(id)
		}
	}
}

// awaitRoom waits while one of the collections has too many runs or dead bytes, unless merging it has failed: slower
// reads are better than a store that cannot even commit the DROP that would put things right.
func (m *merger) awaitRoom(added map[ID]runList) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, runs := range added {
		failed := func(l *lane) bool { return l.failed[id] }
		for !m.hasRoom(id, runs) && !m.closed && !slices.ContainsFunc(m.lanes, failed) {
			m.progress.Wait()
		}
	}
}

func (m *merger) hasRoom(id ID, added runList) bool {
	runs := m.committedRuns(id)
	return len(runs) < tooManyRuns && !m.findings[id].forbids(runs.stats().Bytes+added.stats().Bytes)
}

func (m *merger) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.progress.Broadcast()
}

func (m *merger) work(ctx context.Context, l *lane) {
	retry := time.NewTicker(retryAfter)
	defer retry.Stop()
	for {
		if m.round(ctx, l) && ctx.Err() == nil && len(retry.C) == 0 {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		case <-retry.C:
			m.retry(l)
		}
	}
}

func (m *merger) retry(l *lane) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range slices.Collect(maps.Keys(l.failed)) {
		delete(l.failed, id)
		m.enqueue(id)
	}
}

// round does some of a lane's merges and commits them together. It reports whether there were any.
func (m *merger) round(ctx context.Context, l *lane) bool {
	snapshot, jobs := m.claim(l)
	defer snapshot.Release()
	if len(jobs) == 0 {
		return false
	}
	m.merge(ctx, jobs)
	for _, j := range jobs {
		if j.err != nil && ctx.Err() == nil {
			m.store.log.Error("could not merge runs", "owner", j.id.Owner, "slot", j.id.Slot,
				"error", m.store.attribute(j.err, j.id))
			m.store.janitor.suspectOrphans()
		}
	}
	m.finish(l, jobs)
	return true
}

// claim chooses a lane's next merges and marks their inputs busy. The snapshot keeps those on disk.
func (m *merger) claim(l *lane) (snapshot *Snapshot, jobs []*job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	snapshot = m.store.Committed()
	total := 0
	for id := range l.queued {
		delete(l.queued, id)
		if j := m.choose(l, id, snapshot.tree.get(id)); j != nil {
			jobs = append(jobs, j)
			for _, input := range j.inputs {
				m.busy[input.Run] = true
				total += input.Bytes
			}
		}
		if total >= roundBytes {
			break
		}
	}
	return snapshot, jobs
}

func (m *merger) choose(l *lane, id ID, runs runList) *job {
	if l.failed[id] {
		return nil
	}
	busy := func(r member) bool { return m.busy[r.Run] }
	due := dueMerges(runs, m.skipped[id], busy, m.store.cache)
	if m.findings[id].bloated {
		due = reliefFirst(runs, due, busy)
	}
	for _, s := range due {
		inputs := runs[s.start:s.end]
		if size := inputs.stats().Bytes; l.above < size && size <= l.upTo {
			if len(inputs) == len(runs) {
				delete(m.skipped, id)
			}
			return &job{id: id, inputs: inputs, purge: canPurge(runs, s), thorough: isThorough(runs, s)}
		}
	}
	return nil
}

// merge runs the jobs and commits those that succeed.
func (m *merger) merge(ctx context.Context, jobs []*job) {
	batch := m.store.db.NewBatch()
	defer batch.Close()
	var done []*job
	for _, j := range jobs {
		if j.err = j.run(ctx, m.store.cache, batch); j.err == nil {
			done = append(done, j)
		}
	}
	if len(done) == 0 {
		return
	}
	err := m.commit(batch, done)
	for _, j := range done {
		j.err = err
	}
}

func (m *merger) commit(batch *disk.Batch, jobs []*job) error {
	if err := fault.At(fault.MergeCommit, ""); err != nil {
		return err
	}
	return m.store.commit(batch, nil, func(t *tree) (ids []ID) {
		for _, j := range jobs {
			t.set(j.id, t.get(j.id).replace(j.inputs, j.output))
			ids = append(ids, j.id)
		}
		return ids
	})
}

func (j *job) run(ctx context.Context, cache *run.Cache, batch *disk.Batch) (err error) {
	// Every start would try the same merge again.
	defer fault.Contain("a merge", &err)
	if err := fault.At(fault.Merge, ""); err != nil {
		return err
	}
	tails := make([]run.Tail, len(j.inputs))
	for i, input := range j.inputs {
		tails[i] = input.Tail
	}
	j.output, err = run.Merge(ctx, cache, tails, j.purge, batch)
	return err
}

func (j *job) finding() finding {
	if j.output == nil {
		return finding{}
	}
	return findingOf(j.output.Stats, 1)
}

func (m *merger) finish(l *lane, jobs []*job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, j := range jobs {
		for _, input := range j.inputs {
			delete(m.busy, input.Run)
		}
		if j.err != nil {
			l.failed[j.id] = true
		} else if j.thorough {
			m.findings[j.id] = j.finding()
		}
		m.enqueue(j.id)
	}
	m.progress.Broadcast()
}
