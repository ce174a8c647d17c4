package exec

import (
	"maps"
	"testing"
	"time"
)

func TestReadersThatMeetGoLowestFirst(t *testing.T) {
	joined := &job{}
	view := &job{readers: []*scan{{job: joined}}}
	reading := func(front int64, j *job) runner {
		return runner{pace: &pace{behind: true, front: front, pulled: time.Now().Add(time.Hour)}, clients: []*client{{job: j}}}
	}
	slow, fast, apart := reading(1, view), reading(2, joined), reading(3, &job{})
	expect := func(why string, want map[*pace]bool) {
		t.Helper()
		if got := readersAhead([]runner{apart, fast, slow}); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", why, got, want)
		}
	}
	expect("they meet through a view", map[*pace]bool{fast.pace: true})
	fast.awaited = true
	expect("a statement waits only for the faster", nil)
	slow.awaited = true
	expect("a statement waits for both", map[*pace]bool{fast.pace: true})
	fast.pulled = time.Now().Add(-patience)
	expect("the faster has waited long enough", nil)
}
