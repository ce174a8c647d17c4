package source

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// follower is a consumer of a folder that is being followed.
type follower struct {
	tally
	t      *testing.T
	dir    string
	config Config
	reader *Reader
	token  uint64
}

func newFollower(t *testing.T) *follower {
	f := &follower{t: t, dir: t.TempDir()}
	f.config = events(t, f.dir)
	return f
}

func (f *follower) start() {
	if f.Progress == nil {
		f.Progress = NewProgress(f.config.Timing)
	}
	f.config.From = maps.Clone(f.Positions)
	f.reader = Start(f.config)
	f.t.Cleanup(f.reader.Close)
}

func (f *follower) add(name string, times ...int64) { add(f.t, f.dir, name, padded(times)) }

// expect reads what there is, and checks the watermark and the file that holds it.
func (f *follower) expect(watermark int64, holder string) {
	f.t.Helper()
	f.token++
	f.sync(f.t, f.reader, f.token)
	equal(f.t, []any{f.Watermark, strings.TrimPrefix(f.Holder, f.dir+"/")}, []any{watermark, holder})
}

func (f *follower) pass(d time.Duration) {
	f.config.Clock.AdvanceTo(f.config.Clock.Now() + d.Microseconds())
}

// expectReplay checks that a second reader gets the same rows.
func (f *follower) expectReplay() {
	f.t.Helper()
	c := f.config
	c.From, c.Until = nil, f.Positions
	equal(f.t, slices.Sorted(slices.Values(readAll(f.t, c).times)), slices.Sorted(slices.Values(f.times)))
}

func TestFilesPresentAtTheStartAreJudgedByTheirOwnOrder(t *testing.T) {
	f := newFollower(t)
	for name, first := range map[string]int64{"a": 50000, "b": 10000, "c": 0} {
		for i := range int64(3) {
			f.add(name, slices.Repeat([]int64{first + i}, 1000)...)
		}
	}
	got := readAll(t, f.config)
	equal(t, []int64{int64(len(got.times)), got.Watermark}, []int64{9000, 50002 - lag})
}

func TestWhichFilesHoldTheWatermark(t *testing.T) {
	f := newFollower(t)
	f.add("a", 100)
	f.start()
	f.expect(95, "a")
	f.add("b", 200)
	f.expect(195, "b")
	f.add("a", 194, 195, 300)
	f.expect(195, "b")
	f.add("b", 400)
	f.expect(295, "a")
	must(t, os.Remove(filepath.Join(f.dir, "a")))
	f.expect(395, "b")
	f.add("empty")
	add(t, f.dir, "rejected", "{}\n")
	f.expect(395, "")
	f.add("b", 500)
	f.expect(495, "b")
	equal(t, f.times, []int64{100, 200, 195, 300, 400, 500})
}

func TestRaiseReachesDeliveriesInFlight(t *testing.T) {
	f := newFollower(t)
	f.add("a", 10, 20, 30)
	queued := make(chan struct{}, 100)
	f.config.Wake = func() { queued <- struct{}{} }
	f.start()
	<-queued
	<-queued
	f.Raise(20)
	f.expect(25, "a")
	equal(t, f.times, []int64{20, 30})
	equal(t, f.rejections[0].Reason, ReasonLate)
	f.expectReplay()
}

func TestIdleness(t *testing.T) {
	const second = 1_000_000
	f := newFollower(t)
	f.config.IdleTimeout = 5 * time.Second
	f.add("a", 100)
	f.add("b", 100)
	f.start()
	f.expect(95, "b")
	f.pass(3 * time.Second)
	f.add("a", 200)
	f.expect(95, "b")
	f.pass(2 * time.Second)
	f.expect(195, "a")
	f.pass(3 * time.Second)
	f.expect(195+5*second, "")
	f.pass(time.Microsecond)
	f.expect(196+5*second, "")

	// Neither a missing folder, nor a failure, nor downtime is silence.
	must(t, os.Rename(f.dir, f.dir+".away"))
	f.pass(time.Hour)
	f.expect(196+5*second, "b")
	must(t, os.Rename(f.dir+".away", f.dir))
	f.expect(196+5*second, "b")
	must(t, os.Truncate(filepath.Join(f.dir, "b"), 0))
	f.expect(196+5*second, "b")
	f.pass(time.Hour)
	f.add("b", 100)
	f.expect(196+5*second, "b")
	f.reader.Close()
	f.pass(time.Hour)
	f.start()
	f.expect(196+5*second, "b")
}

// distant is a source whose first poll takes an hour.
type distant struct {
	connectors.Source
	connectors.Scanner
	connect func()
}

func (d *distant) Scan(scope connectors.Scope) connectors.Scanner {
	d.Scanner = d.Source.Scan(scope)
	return d
}

func (d *distant) Poll() ([]string, error) {
	d.connect()
	return d.Scanner.Poll()
}

func TestConnectingIsNoSilence(t *testing.T) {
	f := newFollower(t)
	f.config.IdleTimeout, f.config.Clock = 30*time.Minute, new(wall.Clock)
	f.add("a", 100)
	f.start()
	f.expect(95, "a")
	f.reader.Close()
	f.config.Source = &distant{Source: f.config.Source, connect: sync.OnceFunc(func() { f.pass(time.Hour) })}
	f.start()
	f.expect(95, "a")
	f.expect(95, "a")
}

func TestSecondReaderJudgesAlike(t *testing.T) {
	random, f := rand.New(rand.NewPCG(3, 4)), newFollower(t)
	f.config.MaxFuture = new(20 * time.Microsecond)
	f.start()
	for round := range uint64(300) {
		now := f.config.Clock.Now()
		for range 3 {
			f.add(fmt.Sprint(random.IntN(3)), now-20+random.Int64N(50))
		}
		floor, taken := f.Watermark, len(f.times)
		f.sync(t, f.reader, round+1)
		if slices.ContainsFunc(f.times[taken:], func(at int64) bool { return at < floor || at > now+20 }) {
			t.Fatalf("got %v outside [%d, %d]", f.times[taken:], floor, now+20)
		}
		if f.pass(10 * time.Microsecond); random.IntN(4) == 0 {
			f.Raise(now + 10)
		}
		if random.IntN(20) == 0 {
			f.reader.Close()
			f.start()
		}
	}
	f.pass(time.Hour)
	f.expectReplay()
}

func TestHistoryIsBounded(t *testing.T) {
	var calm, wild history
	for i := range int64(3 * maxStretches) {
		calm = calm.extend(stretch{i, limits{i, 1 << 40}})
		wild = wild.extend(stretch{i, limits{i, i}})
	}
	equal(t, []int{len(calm), len(wild)}, []int{1, maxStretches})
	equal(t, wild[0], stretch{0, limits{0, 2 * maxStretches}})
}

func TestDamagedPositionsAreRefused(t *testing.T) {
	stored := Position{End: 1 << 20, floors: history{{1, anyLimit}}}.Append(nil)
	for length := range stored {
		_, err := ParsePosition(stored[:length])
		equal(t, pgerr.Is(err, pgerr.DataCorrupted), true)
	}
}

// secondWatermarks returns the watermarks of a second reader that is limited to 300, of a file with one time and a
// file that goes from 0 to 400.
func secondWatermarks(t *testing.T, only int64) (watermarks []int64) {
	f := newFollower(t)
	f.add("a", only)
	for at := range int64(5) {
		f.add("b", slices.Repeat([]int64{100 * at}, 1000)...)
	}
	c := f.config
	c.Until = readAll(t, c).Positions
	r := Start(c)
	defer r.Close()
	second := tally{Progress: NewProgress(c.Timing)}
	second.Limit = 300
	second.receive(t, r, func(*Delivery) bool {
		watermarks = append(watermarks, second.Watermark)
		return false
	})
	equal(t, len(second.rejections), 0)
	return slices.Compact(watermarks)
}

func TestSecondReaderHasItsOwnWatermark(t *testing.T) {
	equal(t, secondWatermarks(t, 1000), []int64{NoWatermark, 95, 195, 295, 300})

	// A file that lags holds the watermark until its end is seen. How much of the other has been handed out by then
	// depends on how fast the workers are, so only the outcome is certain.
	equal(t, slices.Max(secondWatermarks(t, 20)), 300)
}
