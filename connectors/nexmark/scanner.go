package nexmark

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// maxBacklog is the most events that the clock can make due at once. Without it, a rate that the dataflow cannot
	// sustain would make each FLUSH take longer than the last.
	maxBacklog = 1 << 20
	// sample is how many events a single poll gets of a source with no end: a second of event time.
	sample = 1000 * eventsInMillisecond
)

// split is every so-manyth row of a table. Its id is its number, and its offset how many rows it has given.
type split struct {
	id             string
	number, stride int64
	// given and due count the split's own rows.
	given, due int64
}

// row returns the number in its table of the split's nth row.
func (p *split) row(n int64) int64 { return p.number + n*p.stride }

// among returns how many of a table's first rows are the split's.
func (p *split) among(rows int64) int64 { return (rows - p.number + p.stride - 1) / p.stride }

func encodeOffset(given int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(given)) }

func parseOffset(stored []byte) (given int64, _ error) {
	if stored == nil {
		return 0, nil
	}
	if n, err := binary.Decode(stored, binary.BigEndian, &given); err != nil || n != len(stored) || given < 0 {
		return 0, pgerr.New(pgerr.DataCorrupted, "stored position of a nexmark source is not valid")
	}
	return given, nil
}

// scanner paces the events from when it was first polled, so the time that a server was down is not made up.
type scanner struct {
	*source
	scope connectors.Scope
	byID  map[string]*split
	all   []*split
	// due counts the events that could be read as of paced.
	due   int64
	paced time.Time
}

func (s *scanner) Poll() (ids []string, _ error) {
	if s.all == nil {
		if err := s.start(); err != nil {
			return nil, err
		}
	}
	if s.scope.Until == nil {
		s.pace()
	}
	for _, p := range s.all {
		if p.given < p.due {
			ids = append(ids, p.id)
		}
	}
	return ids, nil
}

func (s *scanner) start() (err error) {
	all, byID := make([]*split, s.splits), map[string]*split{}
	for i := range all {
		p := &split{id: strconv.Itoa(i), number: int64(i), stride: s.splits}
		if p.given, err = parseOffset(s.scope.From[p.id]); err != nil {
			return err
		}
		if p.due, err = parseOffset(s.scope.Until[p.id]); err != nil {
			return err
		}
		if p.given > 0 {
			s.due = max(s.due, s.table.eventOf(p.row(p.given-1))+1)
		}
		all[i], byID[p.id] = p, p
	}
	s.all, s.byID, s.paced = all, byID, time.Now()
	return nil
}

// pace makes more events due.
func (s *scanner) pace() {
	switch {
	case s.limited && (s.scope.Once || s.gap == 0):
		s.due = s.events
	case s.scope.Once:
		s.due += sample
	case s.gap == 0:
		s.due = s.firstUnread() + maxBacklog
	default:
		gaps := time.Since(s.paced) / s.gap
		s.paced = s.paced.Add(gaps * s.gap)
		s.due = min(s.due+int64(gaps), s.firstUnread()+maxBacklog)
	}
	for _, p := range s.all {
		p.due = p.among(s.table.rowsAmong(min(s.due, s.events)))
	}
}

// firstUnread returns the number of the earliest event that a split has yet to give.
func (s *scanner) firstUnread() int64 {
	row := int64(maxEvents)
	for _, p := range s.all {
		row = min(row, p.row(p.given))
	}
	return s.table.eventOf(row)
}

func (s *scanner) Next(id string) (*connectors.Chunk, error) {
	p := s.byID[id]
	if p == nil || p.given >= p.due {
		return nil, nil
	}
	rows := span{first: p.row(p.given), stride: p.stride, count: int(min(p.due-p.given, int64(batch.Size)))}
	p.given += int64(rows.count)
	chunk := records{rows, s.fields, s.scope.Wanted}
	return &connectors.Chunk{Records: chunk, Offset: encodeOffset(p.given), End: p.given}, nil
}

func (s *scanner) Status(id string) connectors.SplitStatus {
	status := connectors.SplitStatus{Name: id}
	if p := s.byID[id]; p != nil {
		status.Unread = max(p.due-p.given, 0)
	}
	if s.due >= s.events {
		status.Outlook = connectors.Finished
	}
	return status
}

func (*scanner) Withholds(time.Time) bool { return false }
func (*scanner) Close()                   {}

// records is rows that are yet to be generated.
type records struct {
	rows   span
	fields []field
	wanted []bool
}

func (r records) Decode() connectors.Rows {
	columns := make([]*batch.Vector, len(r.fields))
	for i, f := range r.fields {
		if r.wanted[i] {
			columns[i] = f.generate(r.rows).As(f.kind)
		}
	}
	return connectors.Rows{Columns: columns, Len: r.rows.count}
}

func (r records) Origin(i int) connectors.Origin {
	row := r.rows.row(i)
	return connectors.Origin{Position: "nexmark:" + strconv.FormatInt(row+1, 10), Start: row / r.rows.stride}
}

func (records) OffsetAt(given int64) []byte { return encodeOffset(given) }
func (records) Release()                    {}
