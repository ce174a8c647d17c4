package millrace_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace"
)

func connect(t *testing.T, dir string) (*millrace.Store, *millrace.Session) {
	t.Helper()
	store, err := millrace.Open(dir, millrace.Options{Workers: 2, Memory: 64 << 20})
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	session, err := store.Connect()
	check(t, err)
	return store, session
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect compares the rows of a statement, or else the start of its error.
func expect(t *testing.T, s *millrace.Session, want, sql string, args ...any) {
	t.Helper()
	result, err := s.Run(t.Context(), sql, args...)
	if e, ok := errors.AsType[*millrace.Error](err); ok {
		code, words, _ := strings.Cut(want, " ")
		if code != "ERROR" && code != e.Code || !strings.Contains(e.Message+e.Detail, words) {
			t.Errorf("%s: got %#v, want %s", sql, e, want)
		}
	} else if got := fmt.Sprint(result.Rows); err != nil || got != want {
		t.Errorf("%s: got %s, %v; want %s", sql, got, err, want)
	}
}

func TestValues(t *testing.T) {
	_, s := connect(t, t.TempDir())
	moment := time.Date(2026, 3, 4, 23, 6, 7, 8000, time.UTC)
	for _, c := range []struct {
		kind    string
		in, out any
	}{
		{"int", nil, nil}, {"int", (*int)(nil), nil}, {"bool", true, true}, {"smallint", new(uint8(7)), int64(7)},
		{"real", float32(1.5), 1.5}, {"float8", 1e-300, 1e-300}, {"numeric", "2.50", "2.50"}, {"text", "it's", "it's"},
		{"bytea", []byte{0, 255}, []byte{0, 255}}, {"bytea", []byte{}, []byte{}}, {"jsonb", []byte(`{"a":1}`), `{"a": 1}`},
		{"timestamptz", moment.In(time.FixedZone("", 7200)), moment}, {"timestamp", moment, moment},
		{"timestamp", moment.AddDate(-3000, 0, 0), moment.AddDate(-3000, 0, 0)}, {"timestamp", "infinity", "infinity"},
		{"date", moment.In(time.FixedZone("", 7200)), time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC)},
		{"interval", 90 * time.Second, "00:01:30"}, {"int[]", []int{}, []any{}},
		{"text[]", []any{`a"\,`, nil, "NULL"}, []any{`a"\,`, nil, "NULL"}},
		{"int[]", [][]int{{1, 2}, {3, 4}}, []any{[]any{int64(1), int64(2)}, []any{int64(3), int64(4)}}},
	} {
		result, err := s.Run(t.Context(), "SELECT $1::"+c.kind, c.in)
		if err != nil || !reflect.DeepEqual(result.Rows, [][]any{{c.out}}) {
			t.Errorf("%v as %s: got %#v, %v", c.in, c.kind, result.Rows, err)
		}
	}
	expect(t, s, "22003 parameter $1", "SELECT $1::smallint", 1<<20)
	expect(t, s, "22021 parameter $1", "SELECT $1::text", "\xff")
	expect(t, s, "42804 a Go struct {}", "SELECT $1::text", struct{}{})
	expect(t, s, "42601 has 1 parameters", "SELECT $1::text")
}

func TestSessions(t *testing.T) {
	store, s := connect(t, t.TempDir())
	expect(t, s, "[]", "CREATE TABLE t (n int PRIMARY KEY) WITH (retain_history = '1 hour'); INSERT INTO t VALUES (1)")
	expect(t, s, "23505 duplicate", "INSERT INTO t VALUES (2); INSERT INTO t VALUES (1)")
	expect(t, s, "0A000 STDIN", "COPY t FROM STDIN")
	expect(t, s, "[]", "BEGIN; DELETE FROM t")
	expect(t, s, "[[1]]", "ROLLBACK; TABLE t")

	writer, err := store.Connect()
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var epochs []uint64
	var seen []string
	err = s.Subscribe(ctx, "public.T", 0, func(epoch uint64, changes []millrace.Change) error {
		if epochs, seen = append(epochs, epoch), append(seen, fmt.Sprint(changes)); len(seen) == 1 {
			expect(t, s, "55006 busy", "SELECT 1")
			expect(t, writer, "[]", "UPDATE t SET n = $1", 5)
		} else {
			cancel()
		}
		return nil
	})
	if got := fmt.Sprint(seen); !errors.Is(err, context.Canceled) || got != "[[{1 [1]}] [{-1 [1]} {1 [5]}]]" {
		t.Fatalf("got %s, %v", got, err)
	}

	// To close the store ends a subscription.
	closed := make(chan error)
	err = s.Subscribe(t.Context(), "t", epochs[0], func(epoch uint64, _ []millrace.Change) error {
		if epoch != epochs[1] {
			t.Errorf("resumed at %d, after %v", epoch, epochs)
		}
		go func() { closed <- store.Close() }()
		return nil
	})
	check(t, <-closed)
	_, afterwards := writer.Run(t.Context(), "SELECT 1")
	if !errors.Is(err, millrace.ErrClosed) || !errors.Is(afterwards, millrace.ErrClosed) {
		t.Errorf("got %v and %v", err, afterwards)
	}
}

// outside is both ends of a connector. It reads two records at a time, and fails every other call.
type outside struct {
	sync.Mutex
	records []millrace.Record
	written []millrace.Change
	failed  map[string]bool
}

func (o *outside) hiccup(call string) error {
	if o.failed[call] = !o.failed[call]; o.failed[call] {
		return errors.New("hiccup")
	}
	return nil
}

func (o *outside) End(context.Context) (int64, error) {
	o.Lock()
	defer o.Unlock()
	return o.records[len(o.records)-1].Offset + 3, nil
}

func (o *outside) Read(_ context.Context, from, to int64) (records []millrace.Record, _ error) {
	o.Lock()
	defer o.Unlock()
	for _, r := range o.records {
		if from <= r.Offset && r.Offset < to && len(records) < 2 {
			records = append(records, r)
		}
	}
	return records, nil
}

func (o *outside) Write(_ context.Context, _ uint64, changes []millrace.Change) error {
	o.Lock()
	defer o.Unlock()
	if err := o.hiccup("write"); err != nil {
		return err
	}
	o.written = append(o.written, changes...)
	return nil
}

func TestRegistered(t *testing.T) {
	o := &outside{failed: map[string]bool{}, records: []millrace.Record{
		{Offset: 0, Row: []any{1}}, {Offset: 5, Row: []any{"x"}}, {Offset: 6, Row: []any{1, 2}}, {Offset: 7, Row: []any{nil}},
		{Offset: 9, Row: []any{2}},
	}}
	// Names last as long as the process, in which a test may run twice.
	name := fmt.Sprintf("own_%p", o)
	millrace.RegisterConnector(millrace.Connector{
		Name: name, Options: []string{"mood"},
		NewSource: func(d millrace.Definition) (millrace.Source, error) {
			if d.Options["mood"] == "bad" {
				return nil, errors.New("not in the mood")
			}
			return o, nil
		},
		NewSink: func(millrace.Definition) (millrace.Sink, error) { return o, nil },
	})
	millrace.RegisterFunction(name, func(args []any) (any, error) { return 100 / args[0].(int64), nil })
	named := func(sql string) string { return strings.ReplaceAll(sql, "NAME", name) }

	dir := t.TempDir()
	store, s := connect(t, dir)
	expect(t, s, "38000 not in the mood", named("CREATE SOURCE s (n int) WITH (connector = 'NAME', mood = 'bad')"))
	expect(t, s, "ERROR wood", named("CREATE SOURCE s (n int) WITH (connector = 'NAME', wood = 'oak')"))
	expect(t, s, "[]", named(`CREATE FUNCTION share(int) RETURNS int STRICT LANGUAGE go AS 'NAME';
		CREATE SOURCE s (n int NOT NULL) WITH (connector = 'NAME');
		CREATE MATERIALIZED VIEW v AS SELECT sum(share(n)) FROM s`))
	expect(t, s, "[[150]]", "FLUSH; TABLE v")
	expect(t, s, "[[3]]", "SELECT count(*) FROM mr_catalog.rejected_rows")
	expect(t, s, "[[<nil>]]", "SELECT share(NULL)")
	expect(t, s, "38000 divide by zero", "SELECT share(0)")
	check(t, store.Close())

	o.records = append(o.records, millrace.Record{Offset: 20, Row: []any{4}})
	_, s = connect(t, dir)
	expect(t, s, "[[175]]", "FLUSH; TABLE v")
	expect(t, s, "[]", named(`CREATE MATERIALIZED VIEW late AS SELECT count(n) FROM s;
		CREATE TABLE keyed (n int PRIMARY KEY) WITH (connector = 'NAME');
		CREATE SINK out FROM v WITH (connector = 'NAME')`))
	for ; ; time.Sleep(10 * time.Millisecond) {
		if _, err := s.Run(t.Context(), "FLUSH"); err == nil {
			break
		} else if !strings.Contains(fmt.Sprintf("%#v", err), "hiccup") {
			t.Fatal(err)
		}
	}
	expect(t, s, "[[3 3]]", "SELECT count, (SELECT count(*) FROM keyed) FROM late")
	o.Lock()
	defer o.Unlock()
	if got := fmt.Sprint(o.written); got != "[{1 [175]}]" {
		t.Errorf("the sink wrote %s", got)
	}
}

var shownRun = regexp.MustCompile("(?s)```sh\ngo run \\. /tmp/visits ([^\n]*)\n```\n```\n(.*?)```")

// TestExample runs the example as its page shows, and then opens its store with nothing registered.
func TestExample(t *testing.T) {
	program, dir := filepath.Join(t.TempDir(), "embedded"), filepath.Join(t.TempDir(), "store")
	if output, err := exec.Command("go", "build", "-C", "examples/embedded", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	page, err := os.ReadFile("examples/embedded/README.md")
	runs := shownRun.FindAllStringSubmatch(string(page), -1)
	if len(runs) != 2 {
		t.Fatalf("the page shows %d runs: %v", len(runs), err)
	}
	run := func(urls, want string) {
		output, err := exec.Command(program, append([]string{dir}, strings.Fields(urls)...)...).CombinedOutput()
		if err != nil || string(output) != want {
			t.Fatalf("got %v, with:\n%swant:\n%s", err, output, want)
		}
	}
	for _, shown := range runs {
		run(shown[1], shown[2])
	}

	store, s := connect(t, dir)
	expect(t, s, "[[1]]", "CREATE TABLE t AS SELECT 1 AS n; TABLE t")
	expect(t, s, `42883 "host_of" is not registered`, "SELECT host_of('a')")
	expect(t, s, `ERROR "host_of" is not registered`, "TABLE hosts")
	expect(t, s, `ERROR connector "demo" does not exist`, "TABLE visits")
	expect(t, s, "[[1]]", "SELECT count(*) FROM mr_catalog.sinks")
	check(t, store.Close())

	millrace.RegisterFunction("host_of", func([]any) (any, error) { return "same", nil })
	millrace.RegisterConnector(millrace.Connector{
		Name: "demo",
		NewSource: func(millrace.Definition) (millrace.Source, error) {
			row := []any{""}
			return &outside{records: []millrace.Record{{Offset: 0, Row: row}, {Offset: 1, Row: row}, {Offset: 2, Row: row}, {Offset: 3, Row: row}}}, nil
		},
	})
	_, s = connect(t, dir)
	expect(t, s, "[]", "DROP SINK popular")
	expect(t, s, "[]", "ALTER MATERIALIZED VIEW hosts RESUME")
	expect(t, s, "[[same 4]]", "TABLE hosts")
}
