package mysqlcdc

import (
	"math"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/millrace-db/millrace/connectors"
)

// A real file of over 4 GiB is too dear for a test.
func TestATransactionBeyondTheLastOffsetIsKept(t *testing.T) {
	from := position{"binlog.000007", math.MaxUint32 - 150}
	captured := connectors.Captured{Options: map[string]string{optionTable: "t"}, Place: connectors.Place{Mark: from.mark()}}
	d := newDecoder(&session{}, "shop", []connectors.Captured{captured}, nil, from)
	truncate := &replication.QueryEvent{Query: []byte("TRUNCATE shop.t")}
	var ends []connectors.Mark
	var changes []int
	for _, e := range []struct {
		event replication.Event
		end   uint32
	}{
		{truncate, math.MaxUint32 - 50}, {truncate, 49}, {truncate, 149},
		{&replication.RotateEvent{NextLogName: []byte("binlog.000008"), Position: firstEvent}, 249},
		{&replication.FormatDescriptionEvent{}, 104},
	} {
		header := &replication.EventHeader{EventSize: 100, LogPos: e.end}
		if complete, ok := d.decode(&replication.BinlogEvent{Header: header, Event: e.event}); ok {
			ends, changes = append(ends, complete.End), append(changes, len(complete.Changes))
		}
	}
	if !slices.Equal(ends, []connectors.Mark{from.mark() + 100, 8<<32 | 104}) || !slices.Equal(changes, []int{1, 2}) {
		t.Errorf("got %v changes, ending at %x", changes, ends)
	}
}
