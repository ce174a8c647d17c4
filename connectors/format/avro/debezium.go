package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const debezium = "debezium"

var (
	errNotEnvelope = pgerr.New(pgerr.DatatypeMismatch, "the schema is not Debezium's envelope of before, after and op").
			Hintf("If the messages are plain rows, use FORMAT UPSERT or FORMAT PLAIN.")
	errNoBefore    = errors.New("the delete has no row in before, so its key is unknown")
	errNoAfter     = errors.New("the change has no row in after")
	errTruncate    = errors.New("the change is a TRUNCATE, which is not applied")
	errUnavailable = errors.New("it stands for a large value that did not change, which REPLICA IDENTITY FULL would send")
)

// envelope is a schema of Debezium's changes, compiled for one source.
type envelope struct {
	root, record  *node
	op            int
	before, after image
}

// image is the field of an envelope that holds the row on one side of the change.
type image struct {
	*table
	position int
	// keys marks the columns that are part of the source's key.
	keys []bool
}

// rowOfEnvelope returns the type of after.
func rowOfEnvelope(root *node) (*node, error) {
	record := root.optional()
	for _, name := range []string{"before", "after"} {
		if i := record.field(name); i < 0 || record.fields[i].node.optional().class != recordClass {
			return nil, errNotEnvelope
		}
	}
	op := record.field("op")
	if op < 0 || !slices.Contains([]class{stringClass, enumClass}, record.fields[op].node.optional().class) {
		return nil, errNotEnvelope
	}
	return record.fields[record.field("after")].node, nil
}

func newChangeDecoder(c connectors.SourceConfig, writer, reader *node) (_ schemas.Decoder, err error) {
	if _, err := rowOfEnvelope(writer); err != nil {
		return nil, err
	}
	if reader != nil {
		if reader, err = rowOfEnvelope(reader); err != nil {
			return nil, err
		}
	}
	e := &envelope{root: writer, record: writer.optional(), op: writer.optional().field("op")}
	if e.before, err = newImage(c, e.record, "before", reader); err != nil {
		return nil, err
	}
	if e.after, err = newImage(c, e.record, "after", reader); err != nil {
		return nil, err
	}
	return func(chunk *schemas.Chunk) schemas.Reader {
		r := &changeReader{envelope: e, spans: make([][]byte, len(e.record.fields))}
		r.inserted, r.deleted = chunk.Insertions(e.after.Layout), chunk.Retractions(e.before.Layout)
		return r.read
	}, nil
}

func newImage(c connectors.SourceConfig, record *node, name string, reader *node) (image, error) {
	position := record.field(name)
	t, err := newTable(c, record.fields[position].node, reader)
	if err != nil {
		return image{}, err
	}
	keys := make([]bool, len(c.Fields))
	for i, f := range c.Fields {
		keys[i] = f.Key
	}
	t.ofChanges = true
	return image{t, position, t.Needs(keys)}, nil
}

// changeReader first skips a whole message, noting where its fields lie, because op comes after the rows.
type changeReader struct {
	*envelope
	in                cursor
	spans             [][]byte
	oldKey, newKey    []byte
	inserted, deleted *schemas.Rows
}

func (r *changeReader) read(record int, payload []byte) error {
	r.in.reset(payload)
	if r.in.branch(r.root) != r.record {
		return r.in.end() // a tombstone
	}
	for i := range r.spans {
		r.spans[i] = r.in.span(r.record.fields[i].node)
	}
	if err := r.in.end(); err != nil {
		return err
	}
	retracts, inserts, err := r.interpret()
	if retracts {
		err = r.add(record, r.before, r.deleted)
	}
	if inserts && err == nil {
		err = r.add(record, r.after, r.inserted)
	}
	return err
}

func (r *changeReader) interpret() (retracts, inserts bool, err error) {
	op, hasBefore, hasAfter := r.operation(), r.enter(r.before), r.enter(r.after)
	switch op {
	case "c", "r", "u":
		if !hasAfter {
			return false, false, errNoAfter
		}
		return op == "u" && hasBefore && r.changesKey(), true, nil
	case "d":
		if !hasBefore {
			return false, false, errNoBefore
		}
		return true, false, nil
	case "m": // a message that an application put in the log
		return false, false, nil
	case "t":
		return false, false, errTruncate
	}
	return false, false, fmt.Errorf("the change has the unknown op %.20q", op)
}

func (r *changeReader) operation() string {
	r.in.reset(r.spans[r.op])
	switch n := r.in.branch(r.record.fields[r.op].node); n.class {
	case stringClass:
		return schemas.Borrow(r.in.bytes())
	case enumClass:
		return r.in.symbol(n)
	}
	return ""
}

// enter puts the cursor at the first field of an image, if that is not null.
func (r *changeReader) enter(i image) bool {
	r.in.reset(r.spans[i.position])
	return r.in.branch(i.root) == i.record
}

func (r *changeReader) changesKey() bool {
	r.oldKey, r.newKey = r.appendKey(r.oldKey[:0], r.before), r.appendKey(r.newKey[:0], r.after)
	return !bytes.Equal(r.oldKey, r.newKey)
}

// appendKey appends the encoded key. Two spellings of one key do no harm: it is deleted and then inserted.
func (r *changeReader) appendKey(dst []byte, i image) []byte {
	r.enter(i)
	for f := range i.record.fields {
		if value := r.in.span(i.record.fields[f].node); i.keys[f] {
			dst = append(dst, value...)
		}
	}
	return dst
}

func (r *changeReader) add(record int, i image, rows *schemas.Rows) error {
	r.in.reset(r.spans[i.position])
	if i.read(&r.in, rows); r.in.err != nil {
		rows.Discard()
		return r.in.err
	}
	rows.Keep(record)
	return nil
}

// unavailable is Debezium's placeholder, after its length.
var unavailable = string(binary.AppendVarint(nil, int64(len(format.Unavailable)))) + format.Unavailable

// appendAvailable refuses the placeholder: alone, as the only element of an array, or as the only entry of a map.
func (column *column) appendAvailable(c *cursor, into *batch.Builder) {
	// These count the elements, choose among null and one type, and end an array or a map.
	const framing = "\x00\x02"
	start, rows := c.at, into.Len()
	if column.append(c, into); c.err != nil || c.at-start < len(unavailable) {
		return
	}
	rest, found := strings.CutPrefix(strings.Trim(schemas.Borrow(c.data[start:c.at]), framing), unavailable)
	if found && (rest == "" || strings.TrimLeft(rest, framing) == unavailable) {
		into.Truncate(rows)
		c.bad = errUnavailable
	}
}
