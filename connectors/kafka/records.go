package kafka

import (
	"bytes"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// inclusion is something that INCLUDE can add, and how a record yields it.
type inclusion struct {
	name   string
	kind   types.Kind
	append func(to *batch.Builder, r *records, message int32)
}

var inclusions = []inclusion{
	{"key", types.ByteaKind, appendKey},
	{"partition", types.Int4, func(to *batch.Builder, r *records, _ int32) { batch.Append(to, r.partition) }},
	{"offset", types.Int8, func(to *batch.Builder, r *records, i int32) { batch.Append(to, r.stamps[i].offset) }},
	{"timestamp", types.TimestamptzKind, appendTimestamp},
	{"header", types.JSONBKind, appendHeaders},
	{"headers", types.JSONBKind, appendHeaders},
	{"payload", types.Text, appendPayload},
}

func includes() (columns []types.Column) {
	for _, i := range inclusions {
		columns = append(columns, types.Column{Name: i.name, Type: i.kind.Type()})
	}
	return columns
}

// records is a run of the committed records of one partition.
type records struct {
	pass      *pass
	partition int32
	// topic and base are those of the partition's bookmark, and end is the offset to go on from.
	topic     topicID
	base, end int64
	messages  []format.Message
	stamps    []stamp
	// headers is filled only if they are wanted.
	headers [][]byte
	size    int
	buffers []*buffer
	// broken lists the offsets that could not be read at all. Their starts lack the base.
	broken []connectors.BrokenRecord
	// sources has the message behind each decoded row.
	sources []int32
	// scratch is for building a value.
	scratch []byte
}

var spareRecords = sync.Pool{New: func() any { return new(records) }}

func newRecords(p *pass, partition int32, end int64) *records {
	r := spareRecords.Get().(*records)
	r.pass, r.partition, r.end = p, partition, end
	return r
}

// reserve makes room for a chunk of records of about one size, but for no more than there can be.
func (r *records) reserve(size int, most int64) {
	n := min(int64(r.pass.chunkBytes/max(size, 1)*9/8), maxChunkRecords, most)
	r.messages, r.stamps = make([]format.Message, 0, n), make([]stamp, 0, n)
}

func (r *records) isFull() bool {
	return r.size >= r.pass.chunkBytes || len(r.messages) >= maxChunkRecords
}

func (r *records) reject(offset int64, message string) {
	origin := connectors.Origin{Position: r.position(offset), Start: offset}
	r.broken = append(r.broken, connectors.BrokenRecord{Origin: origin, Message: message})
}

func (r *records) Decode() connectors.Rows {
	decoded := r.pass.decoder.Decode(r.messages, r.pass.wanted)
	r.sources = decoded.Starts
	rows := connectors.Rows{Columns: decoded.Columns, Len: decoded.Rows, Absent: decoded.Absent}
	for i, field := range r.pass.fields {
		for _, included := range inclusions {
			if field.Include == included.name && r.pass.wanted[i] {
				rows.Columns[i] = r.column(included)
			}
		}
	}
	for _, b := range r.broken {
		b.Start += r.base
		rows.Broken = append(rows.Broken, b)
	}
	for _, f := range decoded.Faults {
		if f.Row < 0 {
			rows.Broken = append(rows.Broken, connectors.BrokenRecord{Origin: r.origin(f.Start), Message: f.Message})
		} else {
			rows.Bad = append(rows.Bad, connectors.BadValue{Row: int32(f.Row), Column: f.Field, Message: f.Message})
		}
	}
	return rows
}

func (r *records) Origin(row int) connectors.Origin { return r.origin(r.sources[row]) }

// OffsetAt implements connectors.Divisible.
func (r *records) OffsetAt(start int64) []byte {
	return bookmark{r.topic, start - r.base, r.base}.bytes()
}

func (r *records) origin(message int32) connectors.Origin {
	offset := r.stamps[message].offset
	return connectors.Origin{Position: r.position(offset), Start: r.base + offset, Payload: r.messages[message].Value}
}

func (r *records) position(offset int64) string {
	return r.pass.nameOf(r.partition) + "@" + strconv.FormatInt(offset, 10)
}

func (r *records) Release() {
	for _, b := range r.buffers {
		b.release()
	}
	*r = records{messages: r.messages[:0], stamps: r.stamps[:0], headers: r.headers[:0], buffers: r.buffers[:0]}
	spareRecords.Put(r)
}

func (r *records) column(included inclusion) *batch.Vector {
	values := batch.NewBuilder(included.kind, len(r.sources))
	for _, message := range r.sources {
		included.append(values, r, message)
	}
	return values.Finish()
}

func appendKey(to *batch.Builder, r *records, message int32) {
	if key := r.messages[message].Key; key != nil {
		to.AppendBytes(key)
	} else {
		to.AppendNull()
	}
}

func appendTimestamp(to *batch.Builder, r *records, message int32) {
	const limit = 1 << 53 // in the year 287396, which timestamptz can still hold
	if millis := r.stamps[message].millis; millis >= 0 && millis < limit {
		batch.Append(to, types.Timestamptz(millis*1000))
	} else {
		to.AppendNull()
	}
}

func appendPayload(to *batch.Builder, r *records, message int32) {
	if value := r.messages[message].Value; value != nil {
		to.AppendBytes(validText(value))
	} else {
		to.AppendNull()
	}
}

// appendHeaders makes an object of strings and nulls. Of two headers with one name, the last counts.
func appendHeaders(to *batch.Builder, r *records, message int32) {
	headers, object := r.headers[message], append(r.scratch[:0], '{')
	for count, at := readVarint(headers, 0); count > 0 && at < len(headers); count-- {
		var name, value []byte
		name, at = readBytes(headers, at)
		value, at = readBytes(headers, at)
		if len(object) > 1 {
			object = append(object, ',')
		}
		if object = append(types.AppendJSONString(object, string(validText(name))), ':'); value == nil {
			object = append(object, "null"...)
		} else {
			object = types.AppendJSONString(object, string(validText(value)))
		}
	}
	r.scratch = append(object, '}')
	if stored, err := types.AppendJSONB(to.Buffer(), string(r.scratch)); err == nil {
		to.Commit(stored)
	} else {
		to.AppendNull()
	}
}

func validText(text []byte) []byte {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return []byte(connectors.ValidText(string(text)))
}
