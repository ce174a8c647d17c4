package exec

import (
	"cmp"
	"slices"
	"time"

	"github.com/millrace-db/millrace/exec/source"
)

// patience is the longest that a reader waits for others, so that a backlog with no end starves nothing.
const patience = time.Second

// pace is where a reader of a source stands in event time.
type pace struct {
	// behind is set while the reader has more to give without waiting.
	behind bool
	// front is the watermark of the split that it read last, which was its lowest with anything to read.
	front  int64
	pulled time.Time
}

func newPace(behind bool) pace {
	return pace{behind: behind, front: source.NoWatermark, pulled: time.Now()}
}

func (p *pace) note(d *source.Delivery) {
	p.behind, p.pulled = !d.CaughtUp && d.Err == nil && (d.Split != "" || p.behind), time.Now()
	if d.Batch != nil {
		p.front = d.Position.Watermark
	}
}

// runner is a reader with a backlog of rows that carry event time.
type runner struct {
	*pace
	clients []*client
	// awaited says that a statement is waiting for the reader.
	awaited bool
}

func (d *Dataflow) runners() (runners []runner) {
	for _, f := range d.feeds {
		if f.schema.Timing(d.Clock).Column < 0 {
			continue
		}
		if f.pace.behind && !f.isWaiting() {
			runners = append(runners, runner{&f.pace, f.clients, f.asked > f.answered})
		}
		for _, c := range f.joining {
			if c.pace.behind {
				runners = append(runners, runner{&c.pace, []*client{c.client}, true})
			}
		}
	}
	return runners
}

// readersAhead returns the readers that should wait, because their rows meet those of one that is further back in
// event time, and would only fill the state where they do. They go on decoding until their queues are full.
func readersAhead(runners []runner) map[*pace]bool {
	if len(runners) < 2 {
		return nil
	}
	slices.SortFunc(runners, func(a, b runner) int { return cmp.Compare(a.front, b.front) })
	ahead, reached := map[*pace]bool{}, make([]map[*job]bool, len(runners))
	for i, r := range runners {
		reached[i] = map[*job]bool{}
		for _, c := range r.clients {
			c.job.reach(reached[i])
		}
		for k, slower := range runners[:i] {
			if r.yieldsTo(slower) && overlap(reached[i], reached[k]) {
				ahead[r.pace] = true
				break
			}
		}
	}
	return ahead
}

// yieldsTo never makes a statement wait for rows that it did not ask for.
func (r runner) yieldsTo(other runner) bool {
	return other.front < r.front && (other.awaited || !r.awaited) && time.Since(r.pulled) < patience
}

// reach adds a job and all those downstream of it to a set.
func (j *job) reach(jobs map[*job]bool) {
	if !jobs[j] {
		jobs[j] = true
		for _, s := range j.readers {
			s.job.reach(jobs)
		}
	}
}

func overlap(a, b map[*job]bool) bool {
	for j := range a {
		if b[j] {
			return true
		}
	}
	return false
}
