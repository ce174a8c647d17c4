package millrace

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const onlySplit = "log"

// source is a Source as one split, whose offset is that below which all has been read.
type source struct {
	connector Connector
	outside   Source
	fields    []connectors.Field
	zone      *time.Location
}

func (c Connector) newSource(config connectors.SourceConfig) (connectors.Source, error) {
	var columns []types.Column
	for _, field := range config.Fields {
		columns = append(columns, field.Column)
	}
	s := &source{connector: c, fields: config.Fields, zone: config.Zone}
	err := c.guard(func() (err error) {
		s.outside, err = c.NewSource(c.definition(config.Identity, config.Options, columns))
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (*source) Check() error { return nil }

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	return &scanner{source: s, scope: scope, ctx: cmp.Or(scope.Context, context.Background())}
}

func encodeOffset(offset int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(offset)) }

func decodeOffset(stored []byte) (offset int64, err error) {
	if stored != nil {
		_, err = binary.Decode(stored, binary.BigEndian, &offset)
	}
	return offset, err
}

type scanner struct {
	*source
	scope   connectors.Scope
	ctx     context.Context
	started bool
	at, end int64
	// ahead holds the records that were read beyond the last chunk.
	ahead []Record
}

func (s *scanner) Poll() ([]string, error) {
	from, fromErr := decodeOffset(s.scope.From[onlySplit])
	end, endErr := decodeOffset(s.scope.Until[onlySplit])
	if err := errors.Join(fromErr, endErr); err != nil {
		return nil, pgerr.New(pgerr.DataCorrupted, "stored position of a %s source is not valid", s.connector.Name)
	}
	if !s.started {
		s.at, s.started = from, true
	}
	if s.scope.Until == nil {
		err := s.connector.guard(func() (err error) {
			if end, err = s.outside.End(s.ctx); err == nil && end < max(s.at, s.end) {
				err = fmt.Errorf("its end has gone back from %d to %d", max(s.at, s.end), end)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if s.end = end; s.at >= s.end {
		return nil, nil
	}
	return []string{onlySplit}, nil
}

func (s *scanner) Next(string) (*connectors.Chunk, error) {
	if s.at >= s.end {
		return nil, nil
	}
	if len(s.ahead) == 0 {
		if err := s.connector.guard(s.read); err != nil {
			return nil, err
		}
	}
	chunk := &connectors.Chunk{End: s.end}
	if count := min(len(s.ahead), batch.Size); count > 0 {
		chunk.Records = &records{source: s.source, all: s.ahead[:count], wanted: s.scope.Wanted}
		chunk.End, s.ahead = s.ahead[count-1].Offset+1, s.ahead[count:]
	}
	s.at, chunk.Offset = chunk.End, encodeOffset(chunk.End)
	return chunk, nil
}

func (s *scanner) read() error {
	read, err := s.outside.Read(s.ctx, s.at, s.end)
	if err != nil {
		return err
	}
	least := s.at
	for _, record := range read {
		if record.Offset < least || record.Offset >= s.end {
			return fmt.Errorf("a record has the offset %d, where one from %d and below %d was due", record.Offset, least, s.end)
		}
		least = record.Offset + 1
	}
	s.ahead = read
	return nil
}

func (s *scanner) Status(string) connectors.SplitStatus {
	return connectors.SplitStatus{Name: onlySplit, Unread: max(s.end-s.at, 0)}
}

func (*scanner) Withholds(time.Time) bool { return false }
func (*scanner) Close()                   {}

type records struct {
	*source
	all    []Record
	wanted []bool
	// whole lists those that have a value for each field, and so give a row.
	whole []Record
}

func (r *records) Decode() connectors.Rows {
	rows := connectors.Rows{Columns: make([]*batch.Vector, len(r.fields))}
	for _, record := range r.all {
		if len(record.Row) == len(r.fields) {
			r.whole = append(r.whole, record)
			continue
		}
		message := fmt.Sprintf("the record has %d values, and not %d", len(record.Row), len(r.fields))
		rows.Broken = append(rows.Broken, connectors.BrokenRecord{Origin: r.originOf(record), Message: message})
	}
	rows.Len = len(r.whole)
	for i, field := range r.fields {
		if !r.wanted[i] {
			continue
		}
		values, add := batch.NewBuilder(field.Type.Kind, rows.Len), appenderOf(field.Type, r.zone)
		for row, record := range r.whole {
			var message string
			if err := add(values, record.Row[i]); err != nil {
				message = connectors.ValidText(err.Error())
				values.AppendNull()
			} else if field.NotNull && isNull(indirect(reflect.ValueOf(record.Row[i]))) {
				message = "the value is NULL, but the column is NOT NULL"
			}
			if message != "" {
				rows.Bad = append(rows.Bad, connectors.BadValue{Row: int32(row), Column: i, Message: message})
			}
		}
		rows.Columns[i] = values.Finish()
	}
	return rows
}

func (r *records) Origin(row int) connectors.Origin { return r.originOf(r.whole[row]) }

func (r *records) originOf(record Record) connectors.Origin {
	position := fmt.Sprint(r.connector.Name, ":", record.Offset)
	return connectors.Origin{Position: position, Start: record.Offset, Payload: fmt.Append(nil, record.Row)}
}

func (*records) OffsetAt(start int64) []byte { return encodeOffset(start) }
func (*records) Release()                    {}
