package format

import (
	"bytes"
	"encoding/hex"
	"sync"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// The slots of the members that an envelope in JSON can have.
const (
	schemaMember = spare + 1 + iota
	payloadMember
	opMember
	beforeMember
	afterMember
	sourceMember
	timeMember
	memberSlots
)

var memberNames = []string{"schema", "payload", "op", "before", "after", "source", "ts_ms"}

// unwrapper finds the parts of messages in JSON. It copies each to the end of a grid's data, where values that
// have to be respelt go too.
type unwrapper struct {
	*envelope
	*grid
	// outer reads an envelope into members, and inner reads a row.
	outer, inner *jsonScanner
	outerSlots   []int
	members      [memberSlots]cell
	// key is the row that a message's key is read into.
	key []cell
	// buffer keeps the memory of the grid's data from one chunk to the next.
	buffer []byte
}

func newUnwrapper(e *envelope, fields []field) *unwrapper {
	u := &unwrapper{envelope: e, inner: newJSONScanner(fields)}
	var members []field
	for i, name := range memberNames {
		members = append(members, field{Field: connectors.Field{Column: types.Column{Name: name}}})
		u.outerSlots = append(u.outerSlots, schemaMember+i)
	}
	u.outer = newJSONScanner(members)
	return u
}

func (u *unwrapper) begin(fields []field, wanted []bool) {
	u.grid = newGrid(u.buffer[:0], fields, wanted)
}

// blankRow returns absent cells, in the memory of row if they fit.
func blankRow(row []cell, width int) []cell { return append(row[:0], make([]cell, width)...) }

// end converts the rows, whose Starts count messages.
func (u *unwrapper) end() *Decoded {
	g := u.grid
	u.grid, u.buffer = nil, g.data
	return g.finish()
}

func (u *unwrapper) hold(text []byte) (start, end int) {
	start = len(u.data)
	u.data = append(append(u.data, text...), '\n')
	return start, start + len(text)
}

// spelling returns the JSON of a value, with its quotes.
func (u *unwrapper) spelling(value *cell) []byte {
	if value.quoted {
		return u.data[value.start-1 : value.end+1]
	}
	return u.data[value.start:value.end]
}

// open reads the members of an envelope, and reports whether it is one object.
func (u *unwrapper) open(start, end int) bool {
	clear(u.members[:])
	return u.outer.scanWhole(u.data, start, end, u.members[:], u.outerSlots)
}

// readRow reads a value into a row, and reports whether it is an object.
func (u *unwrapper) readRow(value cell, row []cell) bool {
	return value.form == nested && u.inner.scanObject(u.data, int(value.start), row, u.slots) != invalid
}

// readKey returns a row with the columns of a message's key, or nil if the key cannot be the primary key.
func (u *unwrapper) readKey(text []byte) []cell {
	u.key = blankRow(u.key, u.width)
	start, end := u.hold(text)
	var whole cell
	switch {
	case u.open(start, end):
		whole.set(skipSpace(u.data, start), end, nested, false)
		if u.members[schemaMember].form != absent && u.members[payloadMember].form != absent {
			whole = u.members[payloadMember]
		}
		if u.readRow(whole, u.key) && (u.inner.matched || !u.keyIs(isDocument)) {
			return u.key
		}
	case len(u.keys) == 1:
		copy(u.data[start:], text) // as it was before open flattened it
		whole = u.readScalar(start, end)
	}
	if len(u.keys) != 1 {
		return nil
	}
	u.key[u.slots[u.keys[0]]] = whole
	return u.key
}

// keyIs reports whether the primary key is one column, of some kind.
func (u *unwrapper) keyIs(is func(types.Kind) bool) bool {
	return len(u.keys) == 1 && is(u.envelope.fields[u.keys[0]].Type.Kind)
}

// readScalar reads a key of one column, which is a JSON value or else stands for itself.
func (u *unwrapper) readScalar(start, end int) (value cell) {
	u.inner.lineEnd = 0
	isJSON := skipSpace(u.data, start) == start && u.inner.scanValue(u.data, start, &value) == end && value.form != null
	switch {
	case u.keyIs(func(k types.Kind) bool { return k == types.ByteaKind }):
		from := len(u.data)
		u.data = hex.AppendEncode(append(u.data, `\x`...), u.data[start:end])
		value.set(from, len(u.data), clean, false)
	case !isJSON:
		value.set(start, end, raw, false)
	}
	return value
}

// textKeys is the decoder of keys that are JSON or plain text. It is given them as values.
type textKeys struct {
	selfContained
	fields     []field
	unwrappers *sync.Pool
}

func (k textKeys) Decode(keys []Message, wanted []bool) *Decoded {
	u := k.unwrappers.Get().(*unwrapper)
	defer k.unwrappers.Put(u)
	u.begin(k.fields, wanted)
	for i, key := range keys {
		if row := u.readKey(key.Value); row != nil {
			copy(u.nextRow(), row)
			u.accept(i, 0)
		} else {
			u.reject(i, 0, `"`+printable(borrow(bytes.TrimSpace(key.Value)), maxShownValue)+
				`" is not a JSON object, and the primary key has several columns`)
		}
	}
	return u.end()
}
