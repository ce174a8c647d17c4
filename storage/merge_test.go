package storage

import (
	"slices"
	"testing"
	"time"

	"github.com/millrace-db/millrace/storage/run"
)

func TestTiers(t *testing.T) {
	const busy = 1001
	for _, c := range []struct {
		kilobytes []int
		want      []span
	}{
		{[]int{1, 1, 1, 1, 1, 1, 1}, nil},
		{[]int{1, 1, 1, 1, 1, 1, 1, 1}, []span{{0, 8}}},
		{[]int{64, 16, 16, 4, 4, 4, 1, 1, 1}, nil},
		{[]int{64, 16, 16, 4, 4, 4, 1, 1, 1, 1}, []span{{6, 10}}},
		{[]int{90, 100, 1, 110, 100, 1, 1, 1}, []span{{0, 5}}},
		{[]int{900, 900, 900, 900, busy, 900, 900, 900, 900}, []span{{5, 9}, {0, 4}}},
	} {
		var runs runList
		for _, size := range c.kilobytes {
			r := new(run.Run)
			r.Bytes = size << 10
			runs = append(runs, newMember(r, 0))
		}
		if got := tiers(runs, func(m member) bool { return m.Bytes == busy<<10 }); !slices.Equal(got, c.want) {
			t.Errorf("tiers(%v) = %v, want %v", c.kilobytes, got, c.want)
		}
	}
}

func TestReplaceKeepsLaterTrims(t *testing.T) {
	inputs := runList{newMember(rows(table, 0, 10, 1).run, 1), newMember(rows(table, 10, 20, 1).run, 2)}
	merged := rows(table, 0, 20, 1).run
	for _, floor := range []int{0, 5, 10, 15} {
		if got := inputs.trim(intKey(floor)).replace(inputs, merged); len(got) != 1 || got[0].Run != merged ||
			!slices.Equal(got[0].Low, intKey(floor)) {
			t.Errorf("a trim at %d was lost", floor)
		}
	}
	rewritten := runList{newMember(rows(table, 0, 1, 1).run, 3)}
	if got := rewritten.replace(inputs, merged); len(got) != 1 || got[0].seq != 3 {
		t.Error("a merge brought back a dropped collection")
	}
}

func TestDisjointPiecesMakeOneRun(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	commit(t, s, rows(table, 500, 1000, 50), nil, rows(table, 0, 500, 50))
	if n := count(t, read(t, s, table).Scan(nil, nil)); n != 1000 || len(runsIn(s, table)) != 1 {
		t.Errorf("got %d rows in %d runs", n, len(runsIn(s, table)))
	}
}

func TestLogIsNotRewritten(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	const epochs, rowsPerEpoch, valueBytes = 64, 250, 1000
	for i := range epochs {
		commit(t, s, rows(table, i*rowsPerEpoch, (i+1)*rowsPerEpoch, valueBytes))
	}
	awaitMerges(t, s)
	if runs, used := len(runsIn(s, table)), diskUsage(dir); runs > 12 || used > epochs*rowsPerEpoch*valueBytes*3/2 {
		t.Errorf("the log has %d runs and has written %d bytes", runs, used)
	}

	check(t, s.Stage(Changes{Trim: map[ID][]byte{table: intKey((epochs - 1) * rowsPerEpoch)}}).Commit())
	awaitMerges(t, s)
	if size := runsIn(s, table).stats().Bytes; size > 3*rowsPerEpoch*valueBytes {
		t.Errorf("the trimmed log has %d bytes", size)
	}
}

func deletions(from, to int) *Piece {
	w := NewWriter(table)
	for n := from; n < to; n++ {
		w.Delete(intKey(n), 8)
	}
	return w.Finish()
}

func TestScanAsksForMerge(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	commit(t, s, rows(table, 0, 5000, 8))
	commit(t, s, deletions(0, 2000))
	if awaitMerges(t, s); len(runsIn(s, table)) != 2 {
		t.Fatal("two runs were merged unasked")
	}
	count(t, read(t, s, table).Scan(nil, nil))
	if awaitMerges(t, s); runsIn(s, table).stats().Entries != 3000 {
		t.Errorf("after a scan the runs hold %+v", runsIn(s, table).stats())
	}
}

func TestDeletingEverythingLeavesNothing(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	commit(t, s, rows(table, 0, 5000, 100))
	commit(t, s, deletions(0, 5000))
	if awaitMerges(t, s); !read(t, s, table).Empty() {
		t.Errorf("the runs hold %+v", runsIn(s, table).stats())
	}
}

func TestCommitWaitsForMerges(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	s.stop()
	s.background.Wait()
	for range tooManyRuns {
		commit(t, s, rows(table, 0, 1, 1))
	}
	done := make(chan error)
	go func() { done <- s.Stage(Changes{Pieces: []*Piece{rows(table, 0, 1, 1)}}).Commit() }()
	select {
	case err := <-done:
		t.Fatalf("a commit did not wait, and returned %v", err)
	case <-time.After(20 * time.Millisecond):
	}
	s.startBackground()
	check(t, <-done)
}

// Two runs are too few for a tier, and overwriting leaves no tombstone to count.
func TestOverwrittenEntriesAreMergedAway(t *testing.T) {
	const entries, valueBytes = 2000, minSurveyBytes / 2000
	s, growing := open(t, t.TempDir(), Options{}), ID{Owner: 2}
	commit(t, s, rows(table, 0, entries, valueBytes), rows(growing, 0, entries, valueBytes))
	commit(t, s, rows(table, 0, entries, 1), rows(growing, entries, 2*entries, valueBytes))
	awaitMerges(t, s)
	if all := runsIn(s, table).stats(); all.Entries != entries || all.Bytes > minSurveyBytes/100 {
		t.Errorf("the runs hold %+v", all)
	}
	if n := len(runsIn(s, growing)); n != 2 {
		t.Errorf("a collection with nothing dead has %d runs", n)
	}
}

func TestDebtHoldsUpWritersOnlyWhileItIsRepaid(t *testing.T) {
	var d debt
	d.init()
	d.incur(2 * debtMargin)
	d.awaitRoom()

	done := d.repay(2*debtMargin, 0)
	d.awaitRoom()
	done()

	done = d.repay(0, 0)
	admitted := make(chan bool)
	go func() {
		d.awaitRoom()
		close(admitted)
	}()
	select {
	case <-admitted:
		t.Fatal("a writer did not wait")
	case <-time.After(20 * time.Millisecond):
	}
	done()
	<-admitted
	if d.owed != 0 {
		t.Errorf("%d bytes are still owed", d.owed)
	}
}
