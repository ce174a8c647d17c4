package tests

import (
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// TestCrashRepeatsNoValue kills the server while clients draw from a sequence in transactions that never commit.
func TestCrashRepeatsNoValue(t *testing.T) {
	data, random := t.TempDir(), dice(t)()
	var mu sync.Mutex
	seen := map[string]bool{}
	note := func(values []string) {
		mu.Lock()
		defer mu.Unlock()
		for _, value := range values {
			if seen[value] {
				t.Errorf("%s was handed out twice", value)
			}
			seen[value] = true
		}
	}
	for range 6 {
		server := program.Serve(t, data)
		first := server.Connect()
		// The first round draws before the sequence commits.
		first.Must("BEGIN", "CREATE SEQUENCE IF NOT EXISTS s")
		values, err := first.Query("SELECT nextval('s')")
		program.Check(t, err)
		note(values)
		first.Must("COMMIT")
		var clients sync.WaitGroup
		for _, query := range []string{"SELECT nextval('s')", "SELECT nextval('s') FROM generate_series(1, 50)"} {
			c := server.Connect()
			c.Must("BEGIN")
			clients.Go(func() {
				for {
					values, err := c.Query(query)
					if note(values); err != nil {
						if !program.IsDisconnection(err) {
							t.Error(err)
						}
						return
					}
				}
			})
		}
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		server.Kill()
		clients.Wait()
	}
}
