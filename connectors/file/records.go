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

// provenance is where a chunk's records came from.
type provenance struct {
	fields          []connectors.Field
	wanted          []bool
	firstPath, path string
}

func (s *scanner) provenanceOf(f *split) provenance {
	return provenance{fields: s.fields, wanted: s.scope.Wanted, firstPath: f.firstPath, path: f.path}
}

// locator finds the records of a chunk that has been decoded.
type locator interface {
	start(row int) int64
	payload(row int) []byte
	// at takes the bounds of a format.Fault.
	at(start, end int32) connectors.Origin
}

// rows adds what the connector includes, and the origins of faults.
func (p *provenance) rows(decoded *format.Decoded, records locator) connectors.Rows {
	rows := connectors.Rows{Columns: decoded.Columns, Len: decoded.Rows, Absent: decoded.Absent}
	for i, field := range p.fields {
		switch {
		case !p.wanted[i]:
		case field.Include == includeFile:
			rows.Columns[i] = batch.Of(connectors.ValidText(p.firstPath)).Repeat(rows.Len)
		case field.Include == includeOffset:
			rows.Columns[i] = offsetsOf(records, rows.Len)
		case field.Include == includePayload:
			rows.Columns[i] = payloadsOf(records, rows.Len)
		}
	}
	for _, f := range decoded.Faults {
		if f.Row < 0 {
			rows.Broken = append(rows.Broken, connectors.BrokenRecord{Origin: records.at(f.Start, f.End), Message: f.Message})
		} else {
			rows.Bad = append(rows.Bad, connectors.BadValue{Row: int32(f.Row), Column: f.Field, Message: f.Message})
		}
	}
	return rows
}

func offsetsOf(records locator, rows int) *batch.Vector {
	offsets := make([]int64, rows)
	for row := range offsets {
		offsets[row] = records.start(row)
	}
	return batch.Of(offsets...)
}

func payloadsOf(records locator, rows int) *batch.Vector {
	payloads := batch.NewBuilder(types.Text, rows)
	if l, ok := records.(*lines); ok {
		payloads.Grow(len(l.data))
	}
	for row := range rows {
		if payload := records.payload(row); utf8.Valid(payload) && bytes.IndexByte(payload, 0) < 0 {
			payloads.AppendBytes(payload)
		} else {
			payloads.AppendString(connectors.ValidText(string(payload)))
		}
	}
	return payloads.Finish()
}

// lines is a run of whole records of one text file.
type lines struct {
	provenance
	format format.Records
	window *window
	data   []byte
	// offset is where data starts in the file's text.
	offset int64
	// line is the number of the line at data[counted], which follows the records asked about.
	line    int64
	counted int32
	decoded *format.Decoded
	// before is where the split stands at the start of the window.
	before bookmark
}

func (l *lines) Decode() connectors.Rows {
	l.decoded = l.format.Decode(l.data, l.wanted)
	for i, f := range l.decoded.Faults {
		l.decoded.Faults[i].Message = adviseOnCharset(f.Message, l.text(f.Start, f.End))
	}
	return l.rows(l.decoded, l)
}

func (l *lines) Origin(row int) connectors.Origin {
	return l.at(l.decoded.Starts[row], l.decoded.Ends[row])
}

func (l *lines) start(row int) int64    { return l.offset + int64(l.decoded.Starts[row]) }
func (l *lines) payload(row int) []byte { return l.text(l.decoded.Starts[row], l.decoded.Ends[row]) }

func (l *lines) text(start, end int32) []byte {
	if narrow, ok := l.format.(narrowRecords); ok {
		return widen(narrow.charmap, l.data[start:end])
	}
	return l.data[start:end]
}

func (l *lines) at(start, end int32) connectors.Origin {
	if start >= l.counted {
		l.line += countLines(l.data[l.counted:start])
	} else {
		l.line -= countLines(l.data[start:l.counted])
	}
	l.counted = start
	position := positionOf(l.path, l.line)
	return connectors.Origin{Position: position, Start: l.offset + int64(start), Payload: l.text(start, end)}
}

// OffsetAt implements connectors.Divisible.
func (l *lines) OffsetAt(start int64) []byte {
	b := l.before
	b.consume(l.window, int(start-b.offset))
	return b.encode()
}

func (l *lines) Release() { l.window.release() }

// positionOf names a line or a record, counting from 1.
func positionOf(path string, number int64) string { return path + ":" + strconv.FormatInt(number, 10) }

// refusal is a chunk's worth of input that is rejected as one record, without being decoded.
type refusal struct{ record connectors.BrokenRecord }

// refusalSample is how much of the refused input is shown.
const refusalSample = 256

// refusal rejects data, which starts at the split's offset, and shows the start of it if that is text.
func (f *split) refusal(data []byte, message string) connectors.Records {
	sample, _, _ := bytes.Cut(data[:min(len(data), refusalSample)], []byte{'\n'})
	if notText(data) != "" {
		sample = nil
	}
	origin := connectors.Origin{Position: positionOf(f.path, f.lines+1), Payload: bytes.Clone(sample)}
	return refusal{connectors.BrokenRecord{Origin: origin, Message: message}}
}

func (r refusal) Decode() connectors.Rows {
	return connectors.Rows{Broken: []connectors.BrokenRecord{r.record}}
}

func (r refusal) Origin(int) connectors.Origin { return r.record.Origin }
func (refusal) Release()                       {}
