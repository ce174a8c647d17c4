package pgcopy

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/millrace-db/millrace/sql/types"
)

// field is a value with its quotes and escapes removed. It shares the memory of the line if it had none.
type field struct {
	text string
	null bool
}

// readTextRow reads a row of the text or csv format.
func (r *Reader) readTextRow() error {
	if r.line == 0 && r.options.header {
		if err := r.readHeader(); err != nil {
			return err
		}
	}
	if r.splitPlainLine() {
		return r.parseFields()
	}
	line, err := r.readLine()
	if err != nil || len(line) == 0 && len(r.columns) == 0 {
		return err
	}
	count, err := r.split(line)
	if err != nil {
		return r.inLine(err, line)
	}
	if count > len(r.columns) {
		return r.inLine(malformed("extra data after last expected column"), line)
	}
	if err := r.parseFields(); err != nil || count == len(r.columns) {
		return err
	}
	return r.inLine(malformed(`missing data for column "%s"`, r.columns[count].Name), line)
}

func (r *Reader) parseFields() error {
	for c, f := range r.fields {
		if f.null && !r.options.forceNotNull[c] || r.options.forceNull[c] && !f.null && f.text == r.options.null {
			r.builders[c].AppendNull()
		} else if err := r.parsers[c](r.builders[c], f.text); err != nil {
			return r.inValue(err, c, f.text)
		}
	}
	return nil
}

func (r *Reader) readHeader() error {
	line, err := r.readLine()
	// To HEADER MATCH, no data at all is an empty header.
	if !r.options.matchHeader || err != nil && err != io.EOF { //nolint:errorlint // readLine's own io.EOF
		return err
	}
	if err := r.matchHeader(line); err != nil {
		return r.inLine(err, line)
	}
	return nil
}

func (r *Reader) matchHeader(line []byte) error {
	count, err := r.split(line)
	if err != nil {
		return err
	}
	if count != len(r.columns) {
		return malformed("wrong number of fields in header line: got %d, expected %d", count, len(r.columns))
	}
	const mismatch = "column name mismatch in header line field %d: got "
	for c, f := range r.fields {
		if name := r.columns[c].Name; f.null {
			return malformed(mismatch+`null value ("%s"), expected "%s"`, c+1, f.text, name)
		} else if f.text != name {
			return malformed(mismatch+`"%s", expected "%s"`, c+1, f.text, name)
		}
	}
	return nil
}

// split counts the fields of a line, and keeps in r.fields those that have a column.
func (r *Reader) split(line []byte) (count int, err error) {
	special, unquote := byte('\\'), r.unescapeText
	if r.options.csv {
		special, unquote = r.options.quote, r.unquoteCSV
	}
	// With room for the whole line, r.unquoted never moves from under the fields that are in it.
	r.fields, r.unquoted = r.fields[:0], slices.Grow(r.unquoted[:0], len(line))
	plain := before(line, special)
	for start := 0; start <= len(line); count++ {
		length := before(line[start:], r.options.delimiter)
		f := field{text: view(line[start : start+length])}
		if start+length <= plain {
			f.null = f.text == r.options.null
		} else {
			if f, length, err = unquote(line[start:]); err != nil {
				return 0, err
			}
			plain = start + length + before(line[start+length:], special)
		}
		if start += length + 1; count < len(r.columns) {
			r.fields = append(r.fields, f)
		}
	}
	return count, nil
}

// before counts the bytes before the first c, or all of them.
func before(data []byte, c byte) int {
	if i := bytes.IndexByte(data, c); i >= 0 {
		return i
	}
	return len(data)
}

// unquoteCSV reads a field that has a quote somewhere in it, and so is not NULL.
func (r *Reader) unquoteCSV(rest []byte) (_ field, length int, _ error) {
	out, quoted := r.unquoted, false
	delimiter, quote, escape := r.options.delimiter, r.options.quote, r.options.escape
	i := 0
	for ; i < len(rest) && (quoted || rest[i] != delimiter); i++ {
		switch c := rest[i]; {
		case quoted && c == escape && i+1 < len(rest) && (rest[i+1] == quote || rest[i+1] == escape):
			i++
			out = append(out, rest[i])
		case c == quote:
			quoted = !quoted
		default:
			out = append(out, c)
		}
	}
	if quoted {
		return field{}, 0, malformed("unterminated CSV quoted field")
	}
	return field{text: r.keep(out)}, i, nil
}

// unescapeText reads a field that has a backslash in it. NULL is recognized before escapes are.
func (r *Reader) unescapeText(rest []byte) (_ field, length int, _ error) {
	out, i, dangling := r.unquoted, 0, 0
	for i < len(rest) && rest[i] != r.options.delimiter {
		c, n := rest[i], 1
		if c == '\\' {
			if i+1 == len(rest) { // the data ended here, and PostgreSQL ignores the backslash
				dangling = 1
				break
			}
			c, n = unescape(rest[i:])
		}
		out, i = append(out, c), i+n
	}
	if view(rest[:i]) == r.options.null {
		return field{r.options.null, true}, i + dangling, nil
	}
	text := r.keep(out)
	return field{text: text}, i + dangling, types.CheckText(text)
}

// keep returns what has been appended to r.unquoted, and moves past it.
func (r *Reader) keep(extended []byte) string {
	text := view(extended[len(r.unquoted):])
	r.unquoted = extended
	return text
}

// The control characters that the text format spells with a letter, and those letters.
const controls, controlLetters = "\b\f\n\r\t\v", "bfnrtv"

// unescape returns the byte that s, a backslash and more, begins with, and the length of its escape.
func unescape(s []byte) (c byte, length int) {
	if c, n := leadingDigits(s[1:], 8, 3); n > 0 {
		return c, len(`\`) + n
	}
	if c, n := leadingDigits(s[2:], 16, 2); s[1] == 'x' && n > 0 {
		return c, len(`\x`) + n
	}
	if i := strings.IndexByte(controlLetters, s[1]); i >= 0 {
		return controls[i], 2
	}
	return s[1], 2
}

func leadingDigits(s []byte, base, most int) (value byte, n int) {
	for ; n < min(most, len(s)); n++ {
		digit := strings.IndexRune("0123456789abcdef"[:base], unicode.ToLower(rune(s[n])))
		if digit < 0 {
			break
		}
		value = value*byte(base) + byte(digit)
	}
	return value, n
}
