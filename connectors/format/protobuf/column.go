package protobuf

import (
	"errors"
	"fmt"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	maxDepth = 100
	// Two bytes can stand for a message with every field at its default, so a document is held to a size in proportion
	// to its record.
	baseDocument    = 1 << 20
	documentPerByte = 256
)

var (
	errTooDeep  = fmt.Errorf("messages are nested more than %d deep", maxDepth)
	errTooLarge = errors.New("as JSON it is too large for the length of its record")
)

// appendField appends a field of the record to its column, or nothing if it fails.
func (r *reader) appendField(into *batch.Builder, f *field, occurrences chain) error {
	if err := r.check(f, occurrences); err != nil {
		return err
	}
	switch {
	case occurrences.first == 0 && f.nullable:
		into.AppendNull()
		return nil
	case f.scalar == nil:
		return r.appendDocument(into, f, occurrences)
	case f.repeated:
		return r.appendArray(into, f, occurrences)
	}
	datum, err := r.datum(f, occurrences)
	if err == nil {
		into.AppendDatum(datum)
	}
	return err
}

func (r *reader) appendArray(into *batch.Builder, f *field, occurrences chain) error {
	array := types.BeginArray(into.Buffer(), f.kind)
	err := r.elements(f, occurrences, func(element chain) error {
		datum, err := r.datum(f, element)
		if err == nil {
			array.Append(datum)
		}
		return err
	})
	if err == nil {
		into.Commit(array.End())
	}
	return err
}

func (r *reader) appendDocument(into *batch.Builder, f *field, occurrences chain) error {
	r.document = r.document[:0]
	if err := r.spellField(f, occurrences, 0); err != nil {
		return err
	}
	stored, err := r.JSONB(r.document)
	if err == nil {
		into.AppendString(stored)
	}
	return err
}

// latest returns the value of a singular field that is not a message.
func (r *reader) latest(f *field, occurrences chain) value {
	if occurrences.last == 0 {
		return f.fallback
	}
	return r.entries[occurrences.last].value
}

// datum returns a singular scalar, which is good until the next.
func (r *reader) datum(f *field, occurrences chain) (types.Datum, error) {
	if f.message == nil {
		stored, err := f.convert(&r.Scratch, r.latest(f, occurrences))
		return types.Datum{Kind: f.kind, Stored: stored}, err
	}
	defer r.release(r.mark())
	found, err := r.enter(f.message, occurrences)
	if err != nil {
		return types.Datum{}, err
	}
	var parts [2]value
	for i, part := range f.message.fields {
		if err := r.check(part, found[i]); err != nil {
			return types.Datum{}, err
		}
		parts[i] = r.latest(part, found[i])
	}
	stored, err := f.combine(&r.Scratch, parts)
	return types.Datum{Kind: f.kind, Stored: stored}, err
}

// spellField adds a field's value to the document.
func (r *reader) spellField(f *field, occurrences chain, depth int) error {
	if err := r.check(f, occurrences); err != nil {
		return err
	}
	if !f.repeated {
		return r.spellValue(f, occurrences, depth)
	}
	brackets := "[]"
	if f.isMap {
		brackets = "{}"
	}
	r.document = append(r.document, brackets[0])
	err := r.elements(f, occurrences, func(element chain) error {
		err := r.spellValue(f, element, depth)
		r.document = append(r.document, ',')
		return err
	})
	r.document = schemas.EndList(r.document, brackets[1])
	return err
}

// spellValue spells a scalar as to_jsonb does, and the entry of a map as the member of an object.
func (r *reader) spellValue(f *field, occurrences chain, depth int) error {
	switch {
	case len(r.document) > r.maxDocument:
		return errTooLarge
	case f.scalar != nil:
		datum, err := r.datum(f, occurrences)
		if err == nil {
			r.document = r.Print(r.document, f.toJSON, datum)
		}
		return err
	case depth == maxDepth:
		return errTooDeep
	}
	defer r.release(r.mark())
	found, err := r.enter(f.message, occurrences)
	switch m := f.message; {
	case err != nil:
		return err
	case f.isMap:
		return r.spellEntry(m, found, depth+1)
	case m.document == asSoleField:
		return r.spellField(m.fields[0], found[0], depth+1)
	case m.document == asChosenField:
		return r.spellChosen(m, found, depth+1)
	}
	return r.spellObject(f.message, found, depth+1)
}

// spellObject leaves out the fields that would be NULL.
func (r *reader) spellObject(m *message, found []chain, depth int) error {
	r.document = append(r.document, '{')
	for i, f := range m.fields {
		if found[i].first == 0 && f.nullable {
			continue
		}
		r.document = append(types.AppendJSONString(r.document, f.name), ':')
		if err := r.spellField(f, found[i], depth); err != nil {
			return err
		}
		r.document = append(r.document, ',')
	}
	r.document = schemas.EndList(r.document, '}')
	return nil
}

func (r *reader) spellEntry(m *message, found []chain, depth int) error {
	quote := `"`
	if m.fields[0].kind == types.Text {
		quote = ""
	}
	r.document = append(r.document, quote...)
	if err := r.spellField(m.fields[0], found[0], depth); err != nil {
		return err
	}
	r.document = append(append(r.document, quote...), ':')
	return r.spellField(m.fields[1], found[1], depth)
}

// spellChosen spells a Value, whose first field stands for null.
func (r *reader) spellChosen(m *message, found []chain, depth int) error {
	for i := 1; i < len(found); i++ {
		if found[i].first != 0 {
			return r.spellField(m.fields[i], found[i], depth)
		}
	}
	r.document = append(r.document, "null"...)
	return nil
}
