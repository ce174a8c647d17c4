package infer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxHead is how much of a file is looked at.
const maxHead = 1 << 20

// excerpt is the first records of a source, kept so that they can be decoded in several ways.
type excerpt struct {
	// A file has a name and text, which is cut if the file goes on. Any other source has messages.
	file     string
	text     []byte
	cut      bool
	messages []format.Message
}

var errNoRecords = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "there are no records yet to infer columns from").
	Hintf("Add some first, or declare the columns.")

func (in *inference) readExcerpt(ctx context.Context) (*excerpt, error) {
	if in.spec.Head == nil {
		return in.readMessages(ctx)
	}
	text, name, err := in.spec.Head(ctx, in.config, maxHead)
	if err != nil {
		return nil, err
	}
	in.config.Format.Options = merged(in.config.Format.Options, nil)
	delete(in.config.Format.Options, format.CharsetOption) // Head has applied it
	e := &excerpt{file: name, text: text, cut: len(text) >= maxHead}
	if in.config.Format.Encoding != "json" {
		return e, nil
	}
	if _, err = e.decode(in.declaring(nil)); errors.Is(err, format.ErrNotLines) {
		e.text, err = io.ReadAll(format.JSONLines(bytes.NewReader(text)))
		if e.cut { // where it ends is no fault of the file
			err = nil
		}
	}
	return e, err
}

func (in *inference) readMessages(ctx context.Context) (*excerpt, error) {
	c := in.config
	c.Format = connectors.Format{Envelope: "plain", Encoding: format.Bytes.Name}
	c.Fields = []connectors.Field{{Column: types.Column{Name: "value", Type: types.ByteaKind.Type()}}}
	if i := slices.IndexFunc(in.spec.Includes, func(c types.Column) bool { return c.Name == "key" }); i >= 0 {
		c.Fields = append(c.Fields, connectors.Field{Column: in.spec.Includes[i], Include: "key"})
	}
	e, seen := new(excerpt), 0
	err := in.scan(ctx, c, func(rows connectors.Rows) bool {
		for row := range min(rows.Len, maxRecords-len(e.messages)) {
			m := format.Message{Value: []byte(rows.Columns[0].StringAt(row))}
			if len(rows.Columns) > 1 && !rows.Columns[1].IsNull(row) {
				m.Key = []byte(rows.Columns[1].StringAt(row))
			}
			e.messages = append(e.messages, m)
		}
		seen += rows.Len + len(rows.Broken)
		return seen < maxRecords
	})
	if err == nil && len(e.messages) == 0 {
		err = errNoRecords
	}
	return e, err
}

// decode reads the excerpt as a source with a definition would. Its Starts and Ends are places in the text.
func (e *excerpt) decode(c connectors.SourceConfig) (*format.Decoded, error) {
	if e.file == "" {
		decoder, err := encodings.Messages(c)
		if err != nil {
			return nil, err
		}
		return decoder.Decode(e.messages, allOf(c)), nil
	}
	decoder, err := format.NewDecoder(c)
	if err != nil {
		return nil, err
	}
	records, skip, err := decoder.Begin(e.text, true)
	if err != nil {
		return nil, err
	}
	body := e.text[skip:]
	if e.cut {
		if body = body[:records.Cut(body)]; len(body) == 0 {
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "no record ends within the first MiB").Hintf(declareHint)
		}
	}
	d := records.Decode(body, allOf(c))
	if d.Rows > maxRecords {
		d = records.Decode(body[:d.Starts[maxRecords]], allOf(c))
	}
	for row := range d.Starts {
		d.Starts[row], d.Ends[row] = d.Starts[row]+int32(skip), d.Ends[row]+int32(skip)
	}
	return d, nil
}
