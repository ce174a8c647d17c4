package codec

import (
	"bytes"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func printRecord(p *partPrinter, dst []byte, r types.Record, s *scratch) []byte {
	if r == "" {
		return append(dst, "()"...)
	}
	separator := byte('(')
	for _, value := range r.Fields() {
		if dst, separator = append(dst, separator), ','; value.Null {
			continue
		}
		start := len(dst)
		if dst = p.print(dst, value, s); len(dst) == start || bytes.ContainsAny(dst[start:], `(),"\`+spaces) {
			dst = quote(dst, start, '"')
		}
	}
	return append(dst, ')')
}

// fieldParser reads one field of a record whose type is known.
type fieldParser struct {
	types.Column
	parse Parser
}

type recordReader func(fields []fieldParser, dst []byte, input string, s *scratch) ([]byte, error)

func recordParser(t types.Type, parserOf func(types.Type) Parser, read recordReader) Parser {
	if !t.Fields.Known() {
		return func(*batch.Builder, string) error {
			return pgerr.New(pgerr.FeatureNotSupported, "input of anonymous composite types is not implemented")
		}
	}
	var fields []fieldParser
	for _, column := range t.Fields.Columns() {
		fields = append(fields, fieldParser{column, parserOf(column.Type)})
	}
	return nestedParser(func(dst []byte, input string, s *scratch) ([]byte, error) {
		return read(fields, dst, input, s)
	})
}

func (f *fieldParser) append(dst []byte, input string, null bool, s *scratch) (_ []byte, err error) {
	value := types.Datum{Kind: f.Type.Kind, Null: true}
	if !null {
		value, err = s.parse(f.Type.Kind, f.parse, input)
	}
	return types.AppendField(dst, f.Name, value), err
}

func readTextRecord(fields []fieldParser, dst []byte, input string, s *scratch) (_ []byte, err error) {
	malformed := func(detail string) ([]byte, error) {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, `malformed record literal: "%s"`, input).
			Detailf("%s", detail)
	}
	rest, ok := strings.CutPrefix(strings.TrimLeft(input, spaces), "(")
	if !ok {
		return malformed("Missing left parenthesis.")
	}
	for i := range fields {
		if i > 0 {
			if rest, ok = strings.CutPrefix(rest, ","); !ok {
				return malformed("Too few columns.")
			}
		}
		before := len(rest)
		if s.unquoted, rest = cutField(s.unquoted[:0], rest); rest == "" {
			return malformed("Unexpected end of input.")
		}
		if dst, err = fields[i].append(dst, asString(s.unquoted), len(rest) == before, s); err != nil {
			return nil, err
		}
	}
	if rest, ok = strings.CutPrefix(rest, ")"); !ok {
		return malformed("Too many columns.")
	}
	if strings.TrimLeft(rest, spaces) != "" {
		return malformed("Junk after right parenthesis.")
	}
	return dst, nil
}

// cutField appends the text of the field that starts s. The rest starts with what ended it, if anything did.
func cutField(dst []byte, s string) (_ []byte, rest string) {
	for quoted := false; s != "" && (quoted || s[0] != ',' && s[0] != ')'); s = s[1:] {
		switch {
		case s[0] == '\\' && len(s) > 1, quoted && strings.HasPrefix(s, `""`):
			dst, s = append(dst, s[1]), s[1:]
		case s[0] == '"':
			quoted = !quoted
		default:
			dst = append(dst, s[0])
		}
	}
	return dst, s
}
