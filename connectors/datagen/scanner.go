package datagen

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	onlySplit = "datagen"
	// maxBacklog is the most rows that can be due at once. Without it, a rate that the dataflow cannot
	// sustain would make each FLUSH take longer than the last.
	maxBacklog = 1 << 20
)

// cursor is the split's offset.
type cursor struct {
	// Start is the time of row 0, in Unix microseconds.
	Start int64
	// Row is the number of the next row.
	Row int64
}

func (c cursor) encode() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(c.Start)), uint64(c.Row))
}

func parseCursor(stored []byte, absent cursor) (c cursor, err error) {
	if stored == nil {
		return absent, nil
	}
	if n, err := binary.Decode(stored, binary.BigEndian, &c); err != nil || n != len(stored) || c.Row < 0 {
		return c, pgerr.New(pgerr.DataCorrupted, "stored position of a datagen source is not valid")
	}
	return c, nil
}

// scanner paces the rows from when it was first polled, so the time that a server was down is not made up.
type scanner struct {
	*source
	scope connectors.Scope
	at    cursor
	// end is the number of the first row that is not due, and credit the fraction of it that is.
	end    int64
	credit float64
	polled time.Time
}

func (s *scanner) Poll() ([]string, error) {
	now := time.Now()
	if s.polled.IsZero() {
		if err := s.start(now); err != nil {
			return nil, err
		}
	} else {
		var due float64
		due, s.credit = math.Modf(s.credit + now.Sub(s.polled).Seconds()*s.rate)
		s.end = min(s.end+int64(min(due, maxBacklog)), s.at.Row+maxBacklog, s.rows)
	}
	s.polled = now
	if s.at.Row >= s.end {
		return nil, nil
	}
	return []string{onlySplit}, nil
}

func (s *scanner) start(now time.Time) error {
	until, err := parseCursor(s.scope.Until[onlySplit], cursor{Start: now.UnixMicro()})
	if err != nil {
		return err
	}
	if s.at, err = parseCursor(s.scope.From[onlySplit], cursor{Start: until.Start}); err != nil {
		return err
	}
	switch {
	case s.scope.Until != nil:
		s.end = until.Row
	case s.scope.Once && s.limited:
		s.end = s.rows
	case s.scope.Once:
		s.end = min(s.at.Row+int64(math.Ceil(s.rate)), s.rows)
	default:
		s.end = min(s.at.Row+1, s.rows)
	}
	return nil
}

func (s *scanner) Next(string) (*connectors.Chunk, error) {
	count := min(s.end-s.at.Row, int64(batch.Size))
	if count <= 0 {
		return nil, nil
	}
	rows := span{first: s.at.Row, count: int(count), start: s.at.Start, rate: s.rate}
	s.at.Row += count
	return &connectors.Chunk{Records: records{rows, s.columns, s.scope.Wanted}, Offset: s.at.encode(), End: s.at.Row}, nil
}

func (s *scanner) Status(string) connectors.SplitStatus {
	return connectors.SplitStatus{Name: onlySplit, Unread: max(s.end-s.at.Row, 0)}
}

func (*scanner) Withholds(time.Time) bool { return false }
func (*scanner) Close()                   {}

// records is rows that are yet to be generated.
type records struct {
	rows    span
	columns []generator
	wanted  []bool
}

func (r records) Decode() connectors.Rows {
	columns := make([]*batch.Vector, len(r.columns))
	for i, generate := range r.columns {
		if r.wanted[i] {
			columns[i] = generate(r.rows)
		}
	}
	return connectors.Rows{Columns: columns, Len: r.rows.count}
}

func (r records) Origin(row int) connectors.Origin {
	number := r.rows.first + int64(row)
	return connectors.Origin{Position: onlySplit + ":" + strconv.FormatInt(number+1, 10), Start: number}
}

func (r records) OffsetAt(row int64) []byte { return cursor{Start: r.rows.start, Row: row}.encode() }

func (records) Release() {}
