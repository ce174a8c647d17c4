package wire

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestLargeResultsStream reads 100 MB in each way, or as many as STREAMED_MB says, and looks at the heap on the way.
func TestLargeResultsStream(t *testing.T) {
	megabytes, _ := strconv.Atoi(os.Getenv("STREAMED_MB"))
	rows := max(megabytes, 100) * 1000
	query := fmt.Sprintf("SELECT repeat('x', 999) || n %% 10 FROM generate_series(1, %d) n", rows)
	type messages = []pgproto3.FrontendMessage
	f := serve(t)
	for name, way := range map[string]struct{ start, more messages }{
		"simple": {more: messages{&pgproto3.Query{String: query}}},
		"copy":   {more: messages{&pgproto3.Query{String: "COPY (" + query + ") TO STDOUT"}}},
		"cursor": {
			messages{&pgproto3.Query{String: "DECLARE c CURSOR WITH HOLD FOR " + query}},
			messages{&pgproto3.Query{String: "FETCH 5000 c"}},
		},
		"portal": {
			messages{&pgproto3.Query{String: "BEGIN"}},
			messages{&pgproto3.Execute{Portal: "p", MaxRows: 5000}, &pgproto3.Sync{}},
		},
	} {
		c, before := f.logIn(), liveBytes()
		if c.send(way.start...); way.start == nil {
			c.send(way.more...)
		} else if name == "portal" {
			c.send(&pgproto3.Parse{Query: query}, &pgproto3.Bind{DestinationPortal: "p"})
		}
		for read := 0; read < rows; {
			m, err := c.Receive()
			check(t, err)
			switch m := m.(type) {
			case *pgproto3.ErrorResponse:
				t.Fatal(m.Message)
			case *pgproto3.ReadyForQuery:
				c.send(way.more...)
			case *pgproto3.DataRow, *pgproto3.CopyData:
				if read++; read%(rows/2) == 1 && liveBytes()-before > 30<<20 {
					t.Fatalf("%s holds %d bytes at row %d", name, liveBytes()-before, read)
				}
			}
		}
	}
}
