package postgres

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// open returns a sink of the table t (id, n, note), as one identity.
func open(t testing.TB, server postgres.Server, envelope string, state []byte) (connectors.Sink, error) {
	s, err := newSink(connectors.SinkConfig{
		Name: "s", Identity: envelope, Format: connectors.Format{Envelope: envelope}, Key: []int{0},
		Columns: []types.Column{{Name: "id", Type: types.Int8.Type()}, {Name: "n", Type: types.Int8.Type()}, {Name: "note", Type: types.Text.Type()}},
		Options: map[string]string{
			"host": "127.0.0.1", "port": strconv.Itoa(server.Port), "user": "postgres", "database": "postgres", "ssl.mode": "disable",
			"schema": "public", "table": "t",
		},
	})
	program.Check(t, err)
	t.Cleanup(func() { s.Close() })
	return s, s.Open(t.Context(), state)
}

func rows(n int64, ids ...int64) *batch.Batch {
	values, notes := make([]int64, len(ids)), make([]string, len(ids))
	for i := range ids {
		values[i], notes[i] = n, "a note of some thirty letters."
	}
	return batch.New(len(ids), batch.Of(ids...), batch.Of(values...), batch.Of(notes...))
}

func TestProgress(t *testing.T) {
	server := postgres.StartLogical(t)
	db := program.Connect(t, server.Address)
	db.Must("CREATE TABLE t (id bigint, n bigint, note text)")
	resume := func(state []byte) connectors.Sink {
		s, err := open(t, server, "plain", state)
		program.Check(t, err)
		return s
	}
	deliver := func(s connectors.Sink, epoch uint64, ids ...int64) ([]byte, error) {
		if err := s.Write(epoch, rows(0, ids...)); err != nil {
			return nil, err
		}
		return s.Commit()
	}
	must := func(state []byte, err error) []byte {
		t.Helper()
		program.Check(t, err)
		return state
	}
	expectAhead := func(_ []byte, err error) {
		t.Helper()
		if _, ahead := errors.AsType[connectors.AheadError](err); !ahead {
			t.Errorf("got %v, want the destination to be ahead", err)
		}
	}
	original := resume(nil)
	first := must(deliver(original, 0, 1))
	rival := resume(first)
	must(deliver(original, 5, 2, 3))
	if _, err := deliver(rival, 6, 9); !errors.Is(err, errOvertaken) {
		t.Errorf("a second writer got %v", err)
	}
	rival.Close()

	// A copy has other changes under the same number, or none.
	expectAhead(deliver(resume(first), 5, 2, 4))
	expectAhead(deliver(resume(first), 6, 9))

	// A replay is cut otherwise, and goes on beyond.
	replay := resume(nil)
	must(deliver(replay, 0, 1))
	program.Check(t, errors.Join(replay.Write(5, rows(0, 2)), replay.Write(5, rows(0, 3))))
	last := must(deliver(replay, 7, 4))
	db.Expect("SELECT id FROM t", "1", "2", "3", "4")

	db.Must("UPDATE millrace_sink_progress SET epoch = 5")
	if _, err := open(t, server, "plain", last); !pgerr.Is(err, pgerr.ObjectNotInPrerequisiteState) {
		t.Errorf("a destination that is behind gave %v", err)
	}
}

// BenchmarkDelivery commits 100,000 rows at a time.
func BenchmarkDelivery(b *testing.B) {
	server := postgres.StartLogical(b, "--fsync=on")
	db := program.Connect(b, server.Address)
	for _, c := range []struct {
		name, envelope, key string
		repeats             bool
	}{{"append", "plain", "", false}, {"insert", "upsert", "PRIMARY KEY", false}, {"update", "upsert", "PRIMARY KEY", true}} {
		b.Run(c.name, func(b *testing.B) {
			db.Must("DROP TABLE IF EXISTS t, millrace_sink_progress", "CREATE TABLE t (id bigint "+c.key+", n bigint, note text)")
			s, err := open(b, server, c.envelope, nil)
			program.Check(b, err)
			const batches, size = 50, 2000
			var id int64
			epoch := func(number int) {
				if c.repeats {
					id = 0
				}
				for range batches {
					ids := make([]int64, size)
					for i := range ids {
						ids[i], id = id, id+1
					}
					program.Check(b, s.Write(uint64(number), rows(int64(number), ids...)))
				}
				_, err := s.Commit()
				program.Check(b, err)
			}
			epoch(1)
			start, epochs := time.Now(), 0
			for ; b.Loop(); epochs++ {
				epoch(epochs + 2)
			}
			b.ReportMetric(float64(epochs*batches*size)/time.Since(start).Seconds(), "rows/s")
		})
	}
}
