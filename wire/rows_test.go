package wire

import (
	"context"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// drain is a socket that takes anything.
type drain struct{ net.Conn }

func (drain) Write(p []byte) (int, error) { return len(p), nil }

// sender returns a function that sends a full batch.
func sender(f formats) func() {
	rows := batch.New(batch.Size,
		batch.Of(slices.Repeat([]int64{1234567}, batch.Size)...),
		batch.Of(slices.Repeat([]string{"a dozen bytes"}, batch.Size)...),
		batch.Of(slices.Repeat([]types.Timestamptz{1e15}, batch.Size)...),
		batch.Nulls(types.Float8, batch.Size))
	var columns []types.Column
	for _, column := range rows.Columns {
		columns = append(columns, types.Column{Type: column.Kind.Type()})
	}
	c, encoder := newConn(context.Background(), nil, drain{}), newRowEncoder(columns, f, time.UTC)
	return func() { _ = c.sendRows(encoder, rows, 0, rows.Len()) }
}

var bothFormats = map[string]formats{"text": {0}, "binary": {1}}

func TestRowsDoNotAllocate(t *testing.T) {
	for _, f := range bothFormats {
		equal(t, testing.AllocsPerRun(100, sender(f)), 0)
	}
}

func BenchmarkSendRows(b *testing.B) {
	for name, f := range bothFormats {
		b.Run(name, func(b *testing.B) {
			for send := sender(f); b.Loop(); {
				send()
			}
			b.ReportMetric(float64(b.N*batch.Size)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
