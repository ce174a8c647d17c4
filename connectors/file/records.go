package file

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// lines is a run of whole records of one file.
type lines struct {
	scanner         *scanner // for its definition only, which never changes
	format          format.Records
	window          *window
	data            []byte
	firstPath, path string
	// offset is where data starts in the file.
	offset int64
	// line is the number of the line at data[counted], which follows the records asked about.
	line    int64
	counted int32
	decoded *format.Decoded
}

func (l *lines) Decode() connectors.Rows {
	wanted := l.scanner.scope.Wanted
	l.decoded = l.format.Decode(l.data, wanted)
	rows := connectors.Rows{Columns: l.decoded.Columns, Len: l.decoded.Rows, Absent: l.decoded.Absent}
	for i, field := range l.scanner.fields {
		if field.Include != "" && wanted[i] {
			rows.Columns[i] = l.included(field.Include)
		}
	}
	for _, f := range l.decoded.Faults {
		if f.Row < 0 {
			rows.Broken = append(rows.Broken, connectors.BrokenRecord{Origin: l.at(f.Start, f.End), Message: f.Message})
		} else {
			rows.Bad = append(rows.Bad, connectors.BadValue{Row: int32(f.Row), Column: f.Field, Message: f.Message})
		}
	}
	return rows
}

func (l *lines) included(name string) *batch.Vector {
	switch name {
	case includeFile:
		return batch.Of(connectors.ValidText(l.firstPath)).Repeat(l.decoded.Rows)
	case includeOffset:
		offsets := make([]int64, l.decoded.Rows)
		for row := range offsets {
			offsets[row] = l.offset + int64(l.decoded.Starts[row])
		}
		return batch.Of(offsets...)
	}
	payloads := batch.NewBuilder(types.Text, l.decoded.Rows)
	payloads.Grow(len(l.data))
	for row := range l.decoded.Rows {
		payload := l.data[l.decoded.Starts[row]:l.decoded.Ends[row]]
		if utf8.Valid(payload) && bytes.IndexByte(payload, 0) < 0 {
			payloads.AppendBytes(payload)
		} else {
			payloads.AppendString(connectors.ValidText(string(payload)))
		}
	}
	return payloads.Finish()
}

func (l *lines) Origin(row int) connectors.Origin {
	return l.at(l.decoded.Starts[row], l.decoded.Ends[row])
}

func (l *lines) at(start, end int32) connectors.Origin {
	if start >= l.counted {
		l.line += countLines(l.data[l.counted:start])
	} else {
		l.line -= countLines(l.data[start:l.counted])
	}
	l.counted = start
	return connectors.Origin{Position: lineOf(l.path, l.line), Start: l.offset + int64(start), Payload: l.data[start:end]}
}

func (l *lines) Release() { l.window.release() }

func lineOf(path string, line int64) string { return path + ":" + strconv.FormatInt(line, 10) }

// refusal is a chunk's worth of input that is rejected as one record, without being decoded.
type refusal struct{ record connectors.BrokenRecord }

// refusalSample is how much of the refused input is shown.
const refusalSample = 256

// refusal rejects data, which starts at the split's offset.
func (f *split) refusal(data []byte, message string) connectors.Records {
	sample, _, _ := bytes.Cut(data[:min(len(data), refusalSample)], []byte{'\n'})
	origin := connectors.Origin{Position: lineOf(f.path, f.lines+1), Payload: bytes.Clone(sample)}
	return refusal{connectors.BrokenRecord{Origin: origin, Message: message}}
}

func (r refusal) Decode() connectors.Rows {
	return connectors.Rows{Broken: []connectors.BrokenRecord{r.record}}
}

func (r refusal) Origin(int) connectors.Origin { return r.record.Origin }
func (refusal) Release()                       {}
