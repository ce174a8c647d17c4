package types

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"unique"
)

// Record is a row value. It describes itself, so that reading one needs no catalog. It is a stored format, and is
// simply its fields one after another, as AppendField writes them:
//
//	2 bytes    the OID of the field's kind, little-endian
//	its name and then its value, each as Datum.AppendEncoded writes it
type Record string

// AppendField appends the next field of a record. A NULL, too, must have its kind.
func AppendField(dst []byte, name string, value Datum) []byte {
	dst = Datum{Kind: Text, Stored: name}.AppendEncoded(appendTag(dst, value.Kind))
	return value.AppendEncoded(dst)
}

// Cut returns the first field of a record that is not empty, and the record of the others.
func (r Record) Cut() (name string, value Datum, rest Record) {
	label, after := CutDatum(Text, string(r[tagLength:]))
	value, after = CutDatum(taggedKind(string(r)), after)
	return label.Stored, value, Record(after)
}

// Fields yields each field's name and value.
func (r Record) Fields() iter.Seq2[string, Datum] {
	return func(yield func(string, Datum) bool) {
		for rest := r; rest != ""; {
			name, value, after := rest.Cut()
			if rest = after; !yield(name, value) {
				return
			}
		}
	}
}

// Len returns the number of fields.
func (r Record) Len() (n int) {
	for range r.Fields() {
		n++
	}
	return n
}

// At returns the value of a field, counting from 0, if there is such a field.
func (r Record) At(position int) (Datum, bool) {
	for _, value := range r.Fields() {
		if position == 0 {
			return value, true
		}
		position--
	}
	return Datum{Null: true}, false
}

// Compare orders records by the values of their fields. It does not fail where SQL does, on fields of different
// kinds or on different numbers of them, but orders those too.
func (r Record) Compare(other Record) int {
	var x, y Datum
	for r != "" && other != "" {
		_, x, r = r.Cut()
		_, y, other = other.Cut()
		if order := cmp.Compare(keyTag(x), keyTag(y)); order != 0 {
			return order
		}
		if order := x.Compare(y); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(r), len(other))
}

// AppendKey appends bytes that sort as Compare does and are no prefix of another key.
func (r Record) AppendKey(dst []byte) []byte {
	for _, value := range r.Fields() {
		tag := keyTag(value)
		dst = value.AppendKey(append(dst, byte(tag>>8), byte(tag)))
	}
	return append(dst, keyEnd, keyEnd)
}

// keyTag keeps values of different kinds apart, since their keys could be prefixes of each other.
func keyTag(d Datum) uint32 {
	switch {
	case d.Null:
		return uint32(len(kindsByOID))
	case d.Kind == Unknown, d.Kind == Varchar:
		return Text.OID()
	}
	return d.Kind.OID()
}

// Fields describes the fields of a record type. It is interned, so that == compares types. The zero value says
// that the fields are not known.
type Fields struct{ encoded unique.Handle[string] }

// RecordOf returns the type of records that have the given fields.
func RecordOf(fields []Column) Type {
	encoded, err := json.Marshal(append([]Column{}, fields...))
	if err != nil {
		panic(fmt.Sprintf("types: cannot encode fields: %v", err))
	}
	return Type{Kind: RecordKind, Fields: Fields{unique.Make(string(encoded))}}
}

// Known reports whether there is a description.
func (f Fields) Known() bool { return f != Fields{} }

// Bytes returns the size of the description.
func (f Fields) Bytes() int {
	if !f.Known() {
		return 0
	}
	return len(f.encoded.Value())
}

// Columns returns the fields, or nil if they are not known. It decodes them anew, so call it once, not for each row.
func (f Fields) Columns() (fields []Column) {
	if !f.Known() {
		return nil
	}
	if err := json.Unmarshal([]byte(f.encoded.Value()), &fields); err != nil {
		panic(fmt.Sprintf("types: cannot decode fields: %v", err))
	}
	return fields
}

// MarshalJSON implements json.Marshaler.
func (f Fields) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return []byte(f.encoded.Value()), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Fields) UnmarshalJSON(encoded []byte) error {
	var fields []Column
	err := json.Unmarshal(encoded, &fields)
	if fields != nil {
		*f = RecordOf(fields).Fields
	}
	return err
}
