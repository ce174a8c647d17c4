package socket

import (
	"encoding/binary"
	"strconv"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
)

// records is a run of lines.
type records struct {
	decoder format.Messages
	wanted  []bool
	lines   []line
	// first counts the lines before them, on all connections.
	first int64
	// sources has the line behind each decoded row.
	sources []int32
}

func offsetOf(lines int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(lines)) }

func (r *records) Decode() connectors.Rows {
	var broken []connectors.BrokenRecord
	messages, places := make([]format.Message, 0, len(r.lines)), make([]int32, 0, len(r.lines))
	for i, l := range r.lines {
		if l.flaw != "" {
			broken = append(broken, connectors.BrokenRecord{Origin: r.origin(int32(i)), Message: l.flaw})
		} else {
			messages, places = append(messages, format.Message{Value: l.text}), append(places, int32(i))
		}
	}
	decoded := r.decoder.Decode(messages, r.wanted)
	for _, message := range decoded.Starts {
		r.sources = append(r.sources, places[message])
	}
	rows := connectors.Rows{Columns: decoded.Columns, Len: decoded.Rows, Absent: decoded.Absent, Broken: broken}
	for _, f := range decoded.Faults {
		if f.Row < 0 {
			rows.Broken = append(rows.Broken, connectors.BrokenRecord{Origin: r.origin(places[f.Start]), Message: f.Message})
		} else {
			rows.Bad = append(rows.Bad, connectors.BadValue{Row: int32(f.Row), Column: f.Field, Message: f.Message})
		}
	}
	return rows
}

func (r *records) Origin(row int) connectors.Origin { return r.origin(r.sources[row]) }

func (r *records) origin(line int32) connectors.Origin {
	start := r.first + int64(line)
	return connectors.Origin{Position: "line " + strconv.FormatInt(start+1, 10), Start: start, Payload: r.lines[line].text}
}

// OffsetAt implements connectors.Divisible.
func (r *records) OffsetAt(start int64) []byte { return offsetOf(start) }

func (r *records) Release() {}
