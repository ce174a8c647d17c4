package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// field is a declared column, made ready for conversion.
type field struct {
	connectors.Field
	*notation
	parse codec.Parser
	// fallback holds the default as its one row. It is nil if there is no default.
	fallback *batch.Vector
}

func newFields(c connectors.SourceConfig) ([]field, error) {
	written, err := newNotation(c.Format.Options)
	if err != nil {
		return nil, err
	}
	zone := cmp.Or(written.times.zone, c.Zone)
	fields := make([]field, len(c.Fields))
	for i, declared := range c.Fields {
		f := field{Field: declared, notation: written, parse: codec.TextParser(declared.Type, zone)}
		if f.Default != nil {
			value := batch.NewBuilder(f.Type.Kind, 1)
			if err := codec.TextParser(f.Type, c.Zone)(value, *f.Default); err != nil {
				return nil, pgerr.From(err).Wheref("the default of column %q", f.Name)
			}
			f.fallback = value.Finish()
		}
		fields[i] = f
	}
	return fields, nil
}

// inRecord reports whether the record, and not INCLUDE, supplies the field.
func (f *field) inRecord() bool { return f.Include == "" }

// fieldNamed returns the field that a key or a heading fills, or -1. That is the one with exactly that name
// or, failing that, the first whose name differs only in case and surrounding spaces.
func fieldNamed(fields []field, name string) (index int, exact bool) {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.Name == name && f.inRecord() }); i >= 0 {
		return i, true
	}
	name = strings.TrimSpace(name)
	return slices.IndexFunc(fields, func(f field) bool {
		return strings.EqualFold(strings.TrimSpace(f.Name), name) && f.inRecord()
	}), false
}
