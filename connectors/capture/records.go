package capture

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
)

const maxChunkBytes = 1 << 20

// Records is rows to store, and rows or keys to delete, in order.
type Records struct {
	source   *Source
	rows     []connectors.Row
	retracts []bool
	bytes    int
}

// NewRecords returns an empty chunk of the table.
func (s *Source) NewRecords() *Records { return &Records{source: s} }

// Add takes a row, which must not change afterwards.
func (r *Records) Add(row connectors.Row, retracts bool) {
	r.rows, r.retracts, r.bytes = append(r.rows, row), append(r.retracts, retracts), r.bytes+sizeOf(row)
}

// IsFull reports whether the next row should go into another chunk.
func (r *Records) IsFull() bool { return len(r.rows) >= batch.Size || r.bytes >= maxChunkBytes }

func sizeOf(row connectors.Row) (bytes int) {
	const overhead = 24
	for _, value := range row {
		bytes += overhead + len(value.Text)
	}
	return bytes
}

var (
	errNull    = errors.New("the value is NULL")
	errUnknown = errors.New("upstream left the value out as unchanged, but the row is not here")
)

// Decode reads every field, since a table wants them all.
func (r *Records) Decode() connectors.Rows {
	config, isKeyed := r.source.config, r.source.Table.Key != nil
	decoded := connectors.Rows{Len: len(r.rows)}
	for i, field := range config.Fields {
		if field.Include == connectors.IncludeRetracts {
			decoded.Columns = append(decoded.Columns, batch.Of(r.retracts...))
			continue
		}
		column, parse := batch.NewBuilder(field.Type.Kind, len(r.rows)), codec.TextParser(field.Type, config.Zone)
		for n, row := range r.rows {
			var err error
			switch value := row[i]; {
			case r.retracts[n] && isKeyed && !field.Key:
			case value.Unchanged:
				err = errUnknown
			case !value.Null:
				err = parse(column, value.Text)
			case field.NotNull:
				err = errNull
			}
			if err != nil {
				message := fmt.Sprintf("column %q: %v", field.Name, err)
				decoded.Bad = append(decoded.Bad, connectors.BadValue{Row: int32(n), Column: i, Message: message})
			}
			if column.Len() == n {
				column.AppendNull()
			}
		}
		decoded.Columns = append(decoded.Columns, column.Finish())
	}
	return decoded
}

// Origin names a row by its key.
func (r *Records) Origin(n int) connectors.Origin {
	var key, all []string
	for i, value := range r.rows[n] {
		if all = append(all, value.Text); slices.Contains(r.source.Table.Key, i) {
			key = append(key, value.Text)
		}
	}
	position := r.source.config.Name
	if key != nil {
		position += " (" + strings.Join(key, ", ") + ")"
	}
	return connectors.Origin{Position: position, Start: int64(n), Payload: []byte(strings.Join(all, ", "))}
}

// Release does nothing.
func (r *Records) Release() {}
