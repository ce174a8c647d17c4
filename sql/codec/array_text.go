package codec

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func printArray(p *partPrinter, dst []byte, a types.Array, s *scratch) []byte {
	shape := a.Shape()
	return types.AppendNested(appendBounds(dst, shape), a, "{,}", func(dst []byte, element types.Datum) []byte {
		if element.Null {
			return append(dst, "NULL"...)
		}
		start := len(dst)
		dst = p.print(dst, element, s)
		if text := dst[start:]; len(text) == 0 || bytes.ContainsAny(text, `{},"\`+spaces) || isNullWord(text) {
			return quote(dst, start, '\\')
		}
		return dst
	})
}

func isNullWord(text []byte) bool {
	return len(text) == len("NULL") && bytes.EqualFold(text, []byte("NULL"))
}

// appendBounds writes the dimensions, unless all start at 1.
func appendBounds(dst []byte, shape types.Shape) []byte {
	dimensions := shape.Dimensions[:shape.Rank]
	if !slices.ContainsFunc(dimensions, func(d types.Dimension) bool { return d.Lower != 1 }) {
		return dst
	}
	for _, d := range dimensions {
		dst = strconv.AppendInt(append(dst, '['), int64(d.Lower), 10)
		dst = append(strconv.AppendInt(append(dst, ':'), int64(d.Upper()), 10), ']')
	}
	return append(dst, '=')
}

func arrayTextParser(kind types.Kind, parse Parser) Parser {
	return nestedParser(func(dst []byte, input string, s *scratch) ([]byte, error) {
		r := arrayReader{scratch: s, kind: kind, parser: parse, literal: input, rest: input}
		if err := r.read(); err != nil {
			return nil, err
		}
		return append(types.AppendArrayHeader(dst, kind, r.shape), s.encoded...), nil
	})
}

// arrayReader reads a literal such as [0:1]={1,"2"}, and leaves the elements in its scratch.
type arrayReader struct {
	*scratch
	kind          types.Kind
	parser        Parser
	literal, rest string
	// shape gets its rank from the first element, and each length from the first list that ends at that depth.
	shape types.Shape
	// badElement waits until the end, since faults of syntax are reported first.
	badElement error
}

func (r *arrayReader) read() error {
	declared, err := r.bounds()
	switch {
	case err != nil:
		return err
	case declared.Rank > 0 && !r.accept('='):
		return r.malformed(`Missing "=" after array dimensions.`)
	case declared.Rank > 0 && r.peek() != '{':
		return r.malformed(`Array contents must start with "{".`)
	case !r.accept('{'):
		return r.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := r.list(0); err != nil {
		return err
	}
	if r.peek() != 0 {
		return r.malformed("Junk after closing right brace.")
	}
	for i, d := range declared.Dimensions[:declared.Rank] {
		if declared.Rank != r.shape.Rank || d.Length != r.shape.Dimensions[i].Length {
			return r.malformed("Specified array dimensions do not match array contents.")
		}
		r.shape.Dimensions[i] = d
	}
	return cmp.Or(r.shape.Check(), r.badElement)
}

func (r *arrayReader) bounds() (shape types.Shape, _ error) {
	for ; r.accept('['); shape.Rank++ {
		if shape.Rank == types.MaxRank {
			return shape, types.RankError(shape.Rank + 1)
		}
		lower := int32(1)
		upper, ok := r.bound()
		if !ok {
			return shape, r.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		}
		if r.accept(':') {
			lower = upper
			if upper, ok = r.bound(); !ok {
				return shape, r.malformed("Missing array dimension value.")
			}
		}
		if !r.accept(']') {
			return shape, r.malformed(`Missing "]" after array dimensions.`)
		}
		if upper < lower {
			return shape, pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		shape.Dimensions[shape.Rank] = types.Dimension{Length: upper - lower + 1, Lower: lower}
	}
	return shape, nil
}

func (r *arrayReader) bound() (int32, bool) {
	after := strings.TrimLeft(r.rest, "+-0123456789")
	n, err := strconv.ParseInt(r.rest[:len(r.rest)-len(after)], 10, 32)
	r.rest = after
	return int32(n), err == nil
}

// list reads what follows an opening brace.
func (r *arrayReader) list(depth int) error {
	if depth == types.MaxRank {
		return types.RankError(depth + 1)
	}
	if depth > 0 && r.peek() == '}' {
		return r.unexpected()
	}
	var length int32
	for nested := r.peek() == '{'; !r.accept('}'); length++ {
		if length > 0 && !r.accept(',') {
			return r.unexpected()
		}
		var err error
		switch {
		case !nested:
			err = r.element(depth + 1)
		case r.accept('{'):
			err = r.list(depth + 1)
		default:
			err = r.unexpected()
		}
		if err != nil {
			return err
		}
	}
	d := &r.shape.Dimensions[depth]
	if d.Lower != 0 && d.Length != length {
		return r.ragged()
	}
	*d = types.Dimension{Length: length, Lower: 1}
	return nil
}

func (r *arrayReader) element(rank int) error {
	if r.shape.Rank = cmp.Or(r.shape.Rank, rank); r.shape.Rank != rank {
		return r.ragged()
	}
	literal, err := r.word()
	if err != nil || r.badElement != nil {
		return err
	}
	value := types.Datum{Null: true}
	if literal || !isNullWord(r.unquoted) {
		value, r.badElement = r.parse(r.kind, r.parser, asString(r.unquoted))
	}
	r.encoded = value.AppendEncoded(r.encoded)
	return nil
}

// word reads an element's text into unquoted, and reports whether any of it was quoted or escaped.
func (r *arrayReader) word() (literal bool, _ error) {
	stops, quoted := `\"{},`, r.accept('"')
	if quoted {
		stops = `\"`
	} else if strings.IndexByte("{},", r.peek()) >= 0 {
		return false, r.unexpected()
	}
	r.unquoted, literal = r.unquoted[:0], quoted
	for {
		end := strings.IndexAny(r.rest, stops)
		if end < 0 || r.rest[end:] == `\` {
			r.rest = ""
			return false, r.unexpected()
		}
		plain, stop := r.rest[:end], r.rest[end]
		switch {
		case stop == '\\':
			r.unquoted, r.rest, literal = append(append(r.unquoted, plain...), r.rest[end+1]), r.rest[end+2:], true
		case quoted:
			r.unquoted, r.rest = append(r.unquoted, plain...), r.rest[end+1:]
			return true, nil
		default:
			r.unquoted, r.rest = append(r.unquoted, strings.TrimRight(plain, spaces)...), r.rest[end:]
			return literal, nil
		}
	}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (r *arrayReader) peek() byte {
	for ; r.rest != ""; r.rest = r.rest[1:] {
		if c := r.rest[0]; c > ' ' || strings.IndexByte(spaces, c) < 0 {
			return c
		}
	}
	return 0
}

func (r *arrayReader) accept(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *arrayReader) unexpected() error {
	switch c := r.peek(); c {
	case 0:
		return r.malformed("Unexpected end of input.")
	case '{', '}', ',', '\\':
		return r.malformed(`Unexpected "` + string(rune(c)) + `" character.`)
	}
	return r.malformed("Unexpected array element.")
}

func (r *arrayReader) ragged() error {
	return r.malformed("Multidimensional arrays must have sub-arrays with matching dimensions.")
}

func (r *arrayReader) malformed(detail string) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `malformed array literal: "%s"`, r.literal).Detailf("%s", detail)
}
