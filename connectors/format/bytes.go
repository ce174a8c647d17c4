package format

import (
	"errors"
	"io"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxWholeFile is the size of the largest file that can be one value.
const maxWholeFile = 64 << 20

// Bytes is the encoding that puts all of a message, or of a file, in one column.
var Bytes = Encoding{
	Name: "bytes", Doc: "A whole message or file as one value.",
	ReadEnvelopes: PlainOrUpsert, WriteEnvelopes: PlainOrUpsert,
	NewMessages:  func(c connectors.SourceConfig) (Messages, error) { return newBytesDecoder(c) },
	NewContainer: func(c connectors.SourceConfig) (Container, error) { return newBytesDecoder(c) },
}

type bytesDecoder struct {
	selfContained
	field
	index int
}

func newBytesDecoder(c connectors.SourceConfig) (*bytesDecoder, error) {
	if c.Format.Envelope != plainEnvelope {
		return nil, unsupportedEnvelope(c.Format)
	}
	if _, err := connectors.Resolve(nil, c.Format.Options); err != nil {
		return nil, err
	}
	fields, err := newFields(c)
	if err != nil {
		return nil, err
	}
	// A key that the record may lack is one that the envelope supplies.
	takesValue := func(f field) bool { return f.inRecord() && (!f.Key || !f.Optional) }
	i := slices.IndexFunc(fields, takesValue)
	if i < 0 || slices.ContainsFunc(fields[i+1:], takesValue) ||
		fields[i].Type.Kind != types.ByteaKind && !isText(fields[i].Type.Kind) {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "ENCODE BYTES needs one column, of type bytea or text").
			Hintf("Declare one such as (payload bytea). INCLUDE can add others.")
	}
	return &bytesDecoder{field: fields[i], index: i}, nil
}

func (b *bytesDecoder) Decode(messages []Message, wanted []bool) *Decoded {
	d := &Decoded{Columns: make([]*batch.Vector, len(wanted)), Starts: make([]int32, 0, len(messages))}
	values := batch.NewBuilder(b.Type.Kind, len(messages))
	for i, m := range messages {
		switch {
		case m.Value == nil:
			d.Faults = append(d.Faults, Fault{Row: -1, Field: -1, Start: int32(i), Message: TombstoneFault})
			continue
		case !wanted[b.index]:
		case b.Type.Kind == types.ByteaKind:
			values.AppendBytes(m.Value)
		default:
			if err := b.parse(values, borrow(m.Value)); err != nil {
				values.AppendNull()
				message := badValue(b.Column, borrow(m.Value), err)
				d.Faults = append(d.Faults, Fault{Row: d.Rows, Field: b.index, Start: int32(i), Message: message})
			}
		}
		d.Rows, d.Starts = d.Rows+1, append(d.Starts, int32(i))
	}
	if wanted[b.index] {
		d.Columns[b.index] = values.Finish()
	}
	return d
}

func (b *bytesDecoder) Open(file *io.SectionReader, from int64, wanted []bool) (Blocks, error) {
	if file.Size() > maxWholeFile {
		return nil, badFile("the file has %d bytes, over the limit of %d MiB for BYTES", file.Size(), maxWholeFile>>20)
	}
	return &wholeFile{decoder: b, file: file, wanted: wanted, done: from > 0}, nil
}

// wholeFile is a pass over a file that is one record.
type wholeFile struct {
	decoder *bytesDecoder
	file    *io.SectionReader
	wanted  []bool
	done    bool
}

func (w *wholeFile) Next() (*Block, error) {
	if w.done {
		return nil, nil
	}
	content := make([]byte, w.file.Size())
	if n, err := w.file.ReadAt(content, 0); n < len(content) {
		if errors.Is(err, io.EOF) {
			err = ErrShort
		}
		return nil, err
	}
	w.done = true
	return &Block{
		Records: 1,
		Decode:  func() *Decoded { return w.decoder.Decode([]Message{{Value: content}}, w.wanted) },
		Show:    func(int) []byte { return content },
	}, nil
}

func (w *wholeFile) Close() {}
