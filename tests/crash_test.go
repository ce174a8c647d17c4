package tests

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

var kills = flag.Int("kills", 0, "how often the crash test kills the server (default 50, or 8 with -short)")

const (
	writers           = 3
	accountsPerWriter = 200
	regions           = 40
	leaders           = 5

	totalsColumns = "region, events, amount, low, high, accounts"
	totalsQuery   = `SELECT a.region, count(*) AS events, sum(e.amount) AS amount, min(e.amount) AS low,
		max(e.amount) AS high, count(DISTINCT e.account) AS accounts
		FROM event e JOIN account a ON a.id = e.account GROUP BY a.region`
)

// TestCrash kills the server at random moments while a file grows, clients write and subscribe, and views come and go.
func TestCrash(t *testing.T) {
	w := newWorkload(t)
	n := 50
	if testing.Short() {
		n = 8
	}
	w.run(cmp.Or(*kills, n), w.crash)
}

// TestTerminate is the same with SIGTERM, after which the server must exit 0.
func TestTerminate(t *testing.T) {
	w := newWorkload(t)
	w.run(4, func() { w.work(w.serve(), (*program.Server).Terminate) })
}

// workload is all that goes on around a server that keeps being stopped, and what it should lead to.
type workload struct {
	t            *testing.T
	random       *rand.Rand
	data, output string
	events       *eventFile
	writers      []*writer
	subscribers  []*subscriber
	builder      *builder
	// startUp is how long the last start took.
	startUp time.Duration
}

func newWorkload(t *testing.T) *workload {
	random := dice(t)
	w := &workload{t: t, random: random(), data: t.TempDir(), output: t.TempDir(), builder: &builder{random: random()}}
	w.events = &eventFile{random: random(), path: filepath.Join(t.TempDir(), "events.jsonl")}
	for i := range writers {
		w.writers = append(w.writers, &writer{random: random(), first: i * accountsPerWriter, stored: accounts{}})
	}
	for i := range subscribers {
		w.subscribers = append(w.subscribers, &subscriber{partition: i, copy: map[string]string{}})
	}
	return w
}

// run takes the server through that many lives, with the file growing throughout, and checks what is left.
func (w *workload) run(lives int, live func()) {
	w.define()
	ctx, stop := context.WithCancel(w.t.Context())
	var growing errgroup.Group
	growing.Go(func() error { return w.events.grow(ctx) })
	finish := func() error { stop(); return growing.Wait() }
	defer func() { program.Check(w.t, finish()) }()
	for life := range lives {
		if life == lives/3 || life == 2*lives/3 {
			w.events.rotate.Store(true)
		}
		if live(); w.t.Failed() {
			w.t.Fatalf("in life %d", life)
		}
	}
	program.Check(w.t, finish())
	w.verify()
}

func (w *workload) define() {
	sink := func(name, from, format string) string {
		return fmt.Sprintf(`CREATE SINK %s %s WITH (connector = 'file', path = '%s', max_file_size = '200KB')
			FORMAT %s ENCODE JSON`, name, from, w.output, format)
	}
	program.Check(w.t, w.events.append(nil))
	s := w.serve()
	s.Connect().Must(
		`CREATE SOURCE event (id bigint, account int, amount int, at timestamp,
				WATERMARK FOR at AS at - INTERVAL '1' SECOND)
			WITH (connector = 'file', path = '`+w.events.path+`*') FORMAT PLAIN ENCODE JSON`,
		"CREATE TABLE account (id int PRIMARY KEY, region int NOT NULL, version int NOT NULL)",
		"CREATE MATERIALIZED VIEW totals WITH (retain_history = '1 hour') AS "+totalsQuery,
		fmt.Sprint(`CREATE MATERIALIZED VIEW leaders AS
			SELECT * FROM totals ORDER BY amount DESC, region LIMIT `, leaders),
		sink("plain", "AS SELECT id, account, amount FROM event", "PLAIN"),
		sink("upsert", "FROM totals", "UPSERT"),
		sink("debezium", "FROM totals", "DEBEZIUM"),
	)
	s.Kill()
}

func (w *workload) flags() []string {
	memory := []string{"1MiB", "4MiB", "512MiB", "512MiB"}[w.random.IntN(4)]
	return []string{"--workers", strconv.Itoa(1 + w.random.IntN(5)), "--memory", memory}
}

func (w *workload) serve() *program.Server {
	began := time.Now()
	s := program.Serve(w.t, w.data, w.flags()...)
	w.startUp = min(time.Since(began), time.Second)
	return s
}

// crash starts the server and kills it, one time in five about when it is recovering.
func (w *workload) crash() {
	if w.random.IntN(5) > 0 {
		w.work(w.serve(), (*program.Server).Kill)
		return
	}
	s := program.Launch(w.t, w.data, w.flags()...)
	time.Sleep(time.Duration(w.random.Float64() * 1.2 * float64(w.startUp)))
	s.Kill()
}

// work keeps every client busy for a while, and then stops the server under them.
func (w *workload) work(s *program.Server, stop func(*program.Server)) {
	actors := []func(*program.Client) error{w.builder.work}
	for _, writer := range w.writers {
		actors = append(actors, writer.work)
	}
	for _, subscriber := range w.subscribers {
		actors = append(actors, subscriber.work)
	}
	var working sync.WaitGroup
	defer working.Wait()
	for _, act := range actors {
		c := s.Connect()
		working.Go(func() {
			if err := act(c); !program.IsDisconnection(err) {
				w.t.Error(err)
			}
		})
	}
	time.Sleep(time.Duration(w.random.IntN(700)) * time.Millisecond)
	stop(s)
}

func (w *workload) verify() {
	t, s := w.t, w.serve()
	c := s.Connect()
	c.Must("FLUSH")
	all, commits := accounts{}, 0
	for _, writer := range w.writers {
		program.Check(t, writer.settle(c))
		maps.Copy(all, writer.stored)
		commits += writer.commits
	}
	t.Logf("%d events, %d transactions; %d views built and %d interrupted",
		len(w.events.good), commits, w.builder.built, w.builder.interrupted)

	totals := recompute(w.events.good, all)
	c.Expect("SELECT * FROM totals", rowsOf(totals)...)
	c.Expect("SELECT * FROM leaders", rowsOf(totals[:min(leaders, len(totals))])...)
	program.Check(t, w.builder.settle(c))
	var copied []string
	for _, subscriber := range w.subscribers {
		program.Check(t, subscriber.settle(c))
		copied = slices.AppendSeq(copied, maps.Values(subscriber.copy))
		t.Logf("a subscriber resumed %d times and holds %d rows", subscriber.resumed, len(subscriber.copy))
	}
	program.Check(t, program.Compare("the subscribers", copied, rowsOf(totals)))
	c.Expect("SELECT relation, reason, count FROM mr_catalog.rejected_counts",
		fmt.Sprint("event|decode|", w.events.undecodable), fmt.Sprint("event|late|", w.events.late))

	program.Check(t, program.Compare("the PLAIN sink", rowsOf(readSink[event](t, w.output, "plain")), rowsOf(w.events.good)))
	program.Check(t, program.Compare("the UPSERT sink", rowsOf(replayUpserts(t, w.output, "upsert")), rowsOf(totals)))
	program.Check(t, program.Compare("the DEBEZIUM sink", rowsOf(replayDebezium(t, w.output, "debezium")), rowsOf(totals)))
	s.Terminate()
}

// total is a row of the view totals.
type total struct{ Region, Events, Amount, Low, High, Accounts int }

func (t total) String() string {
	return program.Row(t.Region, t.Events, t.Amount, t.Low, t.High, t.Accounts)
}

// recompute answers totalsQuery, in the order of the view leaders.
func recompute(events []event, all accounts) []total {
	byRegion, seen := map[int]total{}, map[int]bool{}
	for _, e := range events {
		a, joins := all[e.Account]
		if !joins {
			continue
		}
		t, known := byRegion[a.region]
		if !known {
			t = total{Region: a.region, Low: e.Amount, High: e.Amount}
		}
		t.Events, t.Amount, t.Low, t.High = t.Events+1, t.Amount+e.Amount, min(t.Low, e.Amount), max(t.High, e.Amount)
		if !seen[e.Account] {
			t.Accounts++
		}
		byRegion[a.region], seen[e.Account] = t, true
	}
	return slices.SortedFunc(maps.Values(byRegion), func(a, b total) int {
		return cmp.Or(b.Amount-a.Amount, a.Region-b.Region)
	})
}

func rowsOf[T fmt.Stringer](values []T) (rows []string) {
	for _, value := range values {
		rows = append(rows, value.String())
	}
	return rows
}
