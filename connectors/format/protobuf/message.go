package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/sql/types"
)

// denseNumbers bounds the field numbers that are looked up in a slice.
const denseNumbers = 1024

// message is a compiled descriptor. Those of a recursive type form a cycle.
type message struct {
	fields []*field
	dense  []*field
	sparse map[protowire.Number]*field
	// document is how a well-known type is spelled as JSON, if not as an object of its fields.
	document document
}

type field struct {
	name  string
	index int
	wire  protowire.Type
	// A field has a scalar, a message, or both if it is of a well-known type that stands for a scalar.
	*scalar
	message *message

	repeated, isMap bool
	// nullable says that the field is NULL where it is absent. Otherwise it is fallback.
	nullable bool
	fallback value
	// rivals are the members of the field's oneof, which it clears.
	rivals []int
}

func (m *message) field(number protowire.Number) *field {
	if int(number) < len(m.dense) {
		return m.dense[number]
	}
	return m.sparse[number]
}

func (m *message) columns() []types.Column {
	columns := make([]types.Column, len(m.fields))
	for i, f := range m.fields {
		kind := types.JSONBKind
		if f.scalar != nil {
			if kind = f.kind; f.repeated {
				kind = types.ArrayOf(kind)
			}
		}
		columns[i] = types.Column{Name: f.name, Type: kind.Type()}
	}
	return columns
}

// compiler remembers the messages that it has begun on, which ends the recursion.
type compiler map[protoreflect.FullName]*message

func (c compiler) message(d protoreflect.MessageDescriptor) *message {
	if m := c[d.FullName()]; m != nil {
		return m
	}
	m := &message{sparse: map[protowire.Number]*field{}, document: documentOf(d)}
	c[d.FullName()] = m
	for i := range d.Fields().Len() {
		f, number := c.field(d.Fields().Get(i)), d.Fields().Get(i).Number()
		m.fields = append(m.fields, f)
		if number >= denseNumbers {
			m.sparse[number] = f
			continue
		}
		m.dense = append(m.dense, make([]*field, max(0, int(number)+1-len(m.dense)))...)
		m.dense[number] = f
	}
	for i := range d.Oneofs().Len() {
		members := d.Oneofs().Get(i).Fields()
		rivals := make([]int, members.Len())
		for j := range rivals {
			rivals[j] = members.Get(j).Index()
			m.fields[rivals[j]].rivals = rivals
		}
	}
	return m
}

func (c compiler) field(d protoreflect.FieldDescriptor) *field {
	f := &field{
		name: string(d.Name()), index: d.Index(), wire: wireTypes[d.Kind()], repeated: d.IsList() || d.IsMap(),
		isMap: d.IsMap() && isEntry(d.Message()), nullable: d.HasPresence() && !d.HasDefault(),
	}
	if d.Message() != nil {
		f.message = c.message(d.Message())
		f.scalar = wellKnownScalar(d.Message())
	} else {
		f.scalar, f.fallback = scalarOf(d), defaultOf(d)
	}
	return f
}

// isEntry reports whether a message has the shape of a map's entry, which a descriptor set is not known to respect.
func isEntry(d protoreflect.MessageDescriptor) bool {
	return d.Fields().Len() == 2 && d.Fields().Get(0).Message() == nil
}
