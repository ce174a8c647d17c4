package protobuf

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/millrace-db/millrace/connectors/format/schemas"
)

var (
	errMalformed = errors.New("the message is malformed or cut short")
	errZeroTag   = errors.New("the message has a field numbered zero, so it may be framed for a schema registry")
)

// value is a number or some bytes, as the wire has them.
type value struct {
	bits  uint64
	bytes []byte
}

// entry is one occurrence of a field.
type entry struct {
	value
	wire protowire.Type
	// next is the field's next occurrence, or 0.
	next int32
}

// chain is the occurrences of a field. It is zero if there are none.
type chain struct{ first, last int32 }

// reader holds what has been scanned of one record. Its slices are stacks, on which a nested message lies above its
// parent. The first entry is never used.
type reader struct {
	entries []entry
	chains  []chain
	schemas.Scratch
	// document is JSON that is being made, which must stay within maxDocument bytes.
	document    []byte
	maxDocument int
}

// mark is the height of a reader's stacks.
type mark struct{ entries, chains int }

func (r *reader) mark() mark { return mark{len(r.entries), len(r.chains)} }

func (r *reader) release(m mark) { r.entries, r.chains = r.entries[:m.entries], r.chains[:m.chains] }

// begin forgets the last record and scans another. It returns a chain for each field.
func (r *reader) begin(m *message, record []byte) ([]chain, error) {
	r.entries, r.chains = append(r.entries[:0], entry{}), r.chains[:0]
	r.maxDocument = baseDocument + documentPerByte*len(record)
	found := r.newChains(m)
	return found, r.scan(m, record, found)
}

// enter scans a nested message. If it occurs more than once, the occurrences merge.
func (r *reader) enter(m *message, occurrences chain) ([]chain, error) {
	found := r.newChains(m)
	for i := occurrences.first; i != 0; i = r.entries[i].next {
		if err := r.scan(m, r.entries[i].bytes, found); err != nil {
			return nil, err
		}
		if i == occurrences.last {
			break
		}
	}
	return found, nil
}

func (r *reader) newChains(m *message) []chain {
	start := len(r.chains)
	r.chains = append(r.chains, make([]chain, len(m.fields))...)
	return r.chains[start:]
}

func (r *reader) scan(m *message, data []byte, found []chain) error {
	for len(data) > 0 {
		number, wire, n := protowire.ConsumeTag(data)
		if n < 0 {
			if data[0] == 0 {
				return errZeroTag
			}
			return errMalformed
		}
		v, size := consume(number, wire, data[n:])
		if size < 0 {
			return errMalformed
		}
		data = data[n+size:]
		if f := m.field(number); f != nil {
			r.note(f, entry{value: v, wire: wire}, found)
		}
	}
	return nil
}

// consume returns a value and its length, which is negative if it is malformed.
func consume(number protowire.Number, wire protowire.Type, data []byte) (v value, size int) {
	switch wire {
	case protowire.VarintType:
		v.bits, size = protowire.ConsumeVarint(data)
	case protowire.BytesType:
		v.bytes, size = protowire.ConsumeBytes(data)
	case protowire.Fixed64Type:
		v.bits, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		bits, n := protowire.ConsumeFixed32(data)
		v.bits, size = uint64(bits), n
	case protowire.StartGroupType:
		v.bytes, size = protowire.ConsumeGroup(number, data)
	default:
		size = -1
	}
	return v, size
}

func (r *reader) note(f *field, e entry, found []chain) {
	i := int32(len(r.entries))
	r.entries = append(r.entries, e)
	if c := &found[f.index]; c.first != 0 {
		r.entries[c.last].next, c.last = i, i
		return
	}
	for _, rival := range f.rivals {
		found[rival] = chain{}
	}
	found[f.index] = chain{i, i}
}

// check fails if a field was written as another type. Protobuf would take it for an unknown field, and so give a zero
// that nobody wrote.
func (r *reader) check(f *field, occurrences chain) error {
	for i := occurrences.first; i != 0; i = r.entries[i].next {
		if wire := r.entries[i].wire; wire != f.wire && !f.packs(wire) {
			return fmt.Errorf("field %q was written with another type than its schema gives it", f.name)
		}
	}
	return nil
}

// packs reports whether an occurrence holds any number of elements.
func (f *field) packs(wire protowire.Type) bool {
	return f.repeated && wire == protowire.BytesType && f.message == nil && f.wire != protowire.BytesType
}

// elements calls visit for each element of a repeated field, as if that were the one occurrence of a singular field.
func (r *reader) elements(f *field, occurrences chain, visit func(chain) error) error {
	for i := occurrences.first; i != 0; i = r.entries[i].next {
		if !f.packs(r.entries[i].wire) {
			if err := visit(chain{i, i}); err != nil {
				return err
			}
			continue
		}
		for packed := r.entries[i].bytes; len(packed) > 0; {
			v, size := consume(0, f.wire, packed)
			if size < 0 {
				return errMalformed
			}
			r.entries[i].bits, packed = v.bits, packed[size:]
			if err := visit(chain{i, i}); err != nil {
				return err
			}
		}
	}
	return nil
}
