package postgres

import (
	"testing"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

func TestProgressAwaitsACommit(t *testing.T) {
	address := postgres.Start(t)
	writer, reader, watcher := program.Connect(t, address), program.Connect(t, address), program.Connect(t, address)
	p, from := progress{progressTable, "identity", "s"}, unwritten
	program.Check(t, p.ensure(t.Context(), writer.Conn))
	for _, to := range []position{{1, 10}, {2, 20}} {
		writer.Must("BEGIN")
		program.Check(t, p.move(t.Context(), writer.Conn, from, to))
		done := make(chan error)
		go func() {
			var err error
			from, err = p.read(t.Context(), reader.Conn)
			done <- err
		}()
		watcher.Await("SELECT count(*) FROM pg_locks WHERE NOT granted", "1")
		writer.Must("COMMIT")
		if err := <-done; err != nil || from != to {
			t.Fatalf("read %v, not %v: %v", from, to, err)
		}
	}
}
