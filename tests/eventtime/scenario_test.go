package eventtime

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

const (
	rounds         = 6
	eventsPerRound = 100
	filesPerSource = 3
)

var (
	workerCounts = []string{"1", "2", "7"}
	// From each origin the events soon reach a new month, and either 1970 or a change of the clocks.
	origins = []time.Time{
		time.Date(1969, 12, 26, 0, 0, 0, 0, time.UTC),
		time.Date(1969, 10, 22, 0, 0, 0, 0, time.UTC),
		time.Date(2024, 2, 27, 0, 0, 0, 0, time.UTC),
	}
	// clockStart is where the manual clock is put first, since it cannot go back from the system's.
	clockStart = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// scenario is one database, through all its lives.
type scenario struct {
	generator
	t         *testing.T
	folder    string
	fromFiles bool
	memory    string
	// dialect fills in $time and $now.
	dialect *strings.Replacer
	server  *program.Server
	client  *program.Client
	// turn picks the number of workers.
	turn int
	// committed counts the transactions, as the table progress does.
	committed int
	views     []view
}

func newScenario(t *testing.T, seed uint64) *scenario {
	s := &scenario{t: t, folder: t.TempDir(), fromFiles: seed%2 == 0, turn: int(seed % 3), memory: "512MiB"}
	origin := origins[seed%uint64(len(origins))]
	s.random, s.front = rand.New(rand.NewPCG(seed, 0)), instant(origin.UnixMicro())
	s.world = &world{tasks: map[int64]event{}, now: s.front, zoned: seed/2%2 == 1, zone: time.UTC}
	s.a, s.b = s.newStream("a"), s.newStream("b")
	if seed%5 < 3 {
		s.memory = "1MiB"
	}
	kind, now := "timestamp", "(now() AT TIME ZONE 'UTC')"
	if s.zoned {
		zone, err := time.LoadLocation(zoneName)
		program.Check(t, err)
		kind, now, s.zone = "timestamptz", "now()", zone
	}
	now = fmt.Sprintf("(%s - INTERVAL '%d hours')", now, int(clockStart.Sub(origin).Hours()))
	s.dialect = strings.NewReplacer("$time", kind, "$now", now)
	t.Logf("%s from %s, files: %v, memory: %s", kind, origin.Format(time.DateOnly), s.fromFiles, s.memory)
	return s
}

func (s *scenario) newStream(name string) *stream {
	splits := 1
	if s.fromFiles {
		splits = filesPerSource
	}
	made := &stream{name: name, delay: s.hours(10), marks: make([]instant, splits)}
	for split := range made.marks {
		made.marks[split] = never
	}
	return made
}

func (s *scenario) run(queries []query) {
	s.start()
	s.define()
	s.createViews(queries, false)
	for round := range rounds {
		s.feed(round%3 != 0)
		s.tick()
		if s.oneIn(3) {
			s.advance([]*stream{s.a, s.b}[s.random.IntN(2)], s.front-s.hours(6))
		}
		if round == rounds/2 {
			s.createViews(slices.DeleteFunc(queries, func(query) bool { return !s.oneIn(3) }), true)
		}
		s.verify(fmt.Sprint("round ", round))
	}
	const farAhead = 4000 * hour
	s.advance(s.a, s.front+farAhead)
	s.verify("the end of a")
	s.advance(s.b, s.front+farAhead)
	s.restart()
	s.verify("the end of both")
	s.server.Terminate()
}

func (s *scenario) workers() string { return workerCounts[s.turn%len(workerCounts)] }

func (s *scenario) start() {
	s.server = program.Serve(s.t, filepath.Join(s.folder, "data"), "--manual-clock", "--workers", s.workers(), "--memory", s.memory)
	s.client = s.server.Connect()
	s.client.Must("SET TIME ZONE '" + zoneName + "'")
}

func (s *scenario) restart() {
	s.server.Kill()
	s.turn++
	s.start()
}

func (s *scenario) define() {
	const columns = "k int, v int, at $time"
	s.client.Must(
		fmt.Sprintf("SELECT mr_catalog.advance_clock((%d - extract(epoch FROM now()) || ' seconds')::interval)", clockStart.Unix()),
		s.dialect.Replace("CREATE TABLE task (id int PRIMARY KEY, "+columns+")"),
		s.dialect.Replace("CREATE TABLE price (id int PRIMARY KEY, "+columns+")"),
		s.insert("price", prices...),
		"CREATE TABLE progress AS SELECT 0 AS committed",
	)
	for _, in := range []*stream{s.a, s.b} {
		shape := s.dialect.Replace(fmt.Sprintf("%s (id int, %s, WATERMARK FOR at AS at - INTERVAL '%d hours')",
			in.name, columns, in.delay/hour))
		if !s.fromFiles {
			s.client.Must("CREATE TABLE " + shape + " APPEND ONLY")
			s.client.Must(s.send(s.firstEvents(in)...)...)
			continue
		}
		// A file holds the watermark only if it has an event, and was last written after the others appeared.
		s.send(s.firstEvents(in)...)
		for split := range in.marks {
			program.Check(s.t, os.Chtimes(s.path(in, split), time.Time{}, time.Now().Add(time.Minute)))
		}
		s.client.Must(fmt.Sprintf("CREATE SOURCE %s WITH (connector = 'file', path = '%s/%s-*.jsonl') FORMAT PLAIN ENCODE JSON",
			shape, s.folder, in.name))
	}
}

func (s *scenario) firstEvents(in *stream) (all []delivery) {
	for split := range in.marks {
		e := s.fresh(s.front)
		in.judge(split, e)
		all = append(all, delivery{in, split, []event{e}})
	}
	return all
}

func (s *scenario) path(in *stream, split int) string {
	return fmt.Sprintf("%s/%s-%d.jsonl", s.folder, in.name, split)
}

// send appends events to their files, or returns the statements that insert them.
func (s *scenario) send(all ...delivery) (statements []string) {
	for _, d := range all {
		if s.fromFiles {
			program.Check(s.t, program.AppendFile(s.path(d.to, d.split), s.jsonLines(d.events)))
		} else {
			statements = append(statements, s.insert(d.to.name, d.events...))
		}
	}
	return statements
}

// feed sends a round of input, and perhaps kills the server somewhere in it.
func (s *scenario) feed(kills bool) {
	all := s.deliveries(eventsPerRound)
	fatal, delay := s.random.IntN(len(all)), time.Duration(s.random.Int64N(1<<s.random.IntN(18)))*time.Microsecond
	for i, d := range all {
		s.committed++
		statements := append(s.send(d), s.changeTask(), fmt.Sprint("UPDATE progress SET committed = ", s.committed))
		if transaction := strings.Join(statements, "; "); kills && i == fatal {
			s.killDuring(transaction, delay)
		} else {
			s.client.Must(transaction)
		}
	}
}

// killDuring kills the server a while after a transaction is sent, and sends that again if it was lost.
func (s *scenario) killDuring(transaction string, delay time.Duration) {
	outcome := s.client.Start(transaction)
	time.Sleep(delay)
	s.restart()
	err := <-outcome
	if err != nil && !program.IsDisconnection(err) {
		s.t.Fatal(err)
	}
	const progress = "SELECT committed FROM progress"
	if err != nil && s.client.Verify(progress, strconv.Itoa(s.committed-1)) == nil {
		s.client.Must(transaction)
	}
	s.client.Expect(progress, strconv.Itoa(s.committed))
}

// tick moves the clock to about where the events are.
func (s *scenario) tick() {
	to := max(s.now, s.fresh(s.front-s.hours(6)).at)
	s.client.Must(fmt.Sprintf("SELECT mr_catalog.advance_clock('%d microseconds')", to-s.now))
	s.now = to
}

func (s *scenario) advance(in *stream, to instant) {
	s.client.Must(fmt.Sprintf("SELECT mr_catalog.advance_watermark('%s', '%s')", in.name, s.text(to, "")))
	in.advance(to)
}
