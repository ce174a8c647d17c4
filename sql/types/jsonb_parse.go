package types

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// maxJSONDepth bounds the recursion here and in everything that walks a document.
	maxJSONDepth = 2000
	// maxJSONBytes is PostgreSQL's limit. Short input can reach it, as 1e99999 is written out in full.
	maxJSONBytes = 1<<28 - 1
)

var (
	errJSONSyntax  = pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json")
	errJSONTooDeep = pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
			Detailf("JSON can be nested at most %d levels deep.", maxJSONDepth)
	errJSONTooLong = pgerr.New(pgerr.ProgramLimitExceeded,
		"total size of jsonb elements exceeds the maximum of %d bytes", maxJSONBytes)
)

// AppendJSONB checks that text is one JSON value and appends it as PostgreSQL prints jsonb: an object's
// keys sorted by length and then by bytes, the last duplicate winning, numbers without exponents, and only
// the escapes that are needed. On an error it returns dst as it was.
func AppendJSONB(dst []byte, text string) ([]byte, error) {
	p := jsonParser{text: text, limit: len(dst) + maxJSONBytes}
	return p.document(dst)
}

// AppendJSON checks that text is one JSON value and appends it unchanged. On an error it returns dst as it was.
func AppendJSON(dst []byte, text string) ([]byte, error) {
	p := jsonParser{text: text, limit: len(dst) + maxJSONBytes, syntaxOnly: true}
	out, err := p.document(dst)
	if err != nil {
		return dst, err
	}
	return append(out[:len(dst)], text...), nil
}

func (p *jsonParser) document(dst []byte) ([]byte, error) {
	if err := CheckText(p.text); err != nil {
		return dst, err
	}
	out, err := p.value(dst, 0)
	if err == nil && p.peek() != 0 {
		err = p.expected("end of input")
	}
	if err != nil {
		return dst, err
	}
	return out, nil
}

// jsonParser rewrites a document in one pass, with no tree. Each method consumes one construct and appends
// its stored form.
type jsonParser struct {
	text string
	at   int
	// limit is the length that the output may reach.
	limit int
	// syntaxOnly says that the output will be dropped, so numbers and \u escapes need not have a stored form.
	syntaxOnly bool
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *jsonParser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) value(dst []byte, depth int) ([]byte, error) {
	switch c := p.peek(); {
	case len(dst) > p.limit:
		return nil, errJSONTooLong
	case c == '"':
		return p.quoted(dst)
	case c == '-' || '0' <= c && c <= '9':
		return p.number(dst)
	case c != '{' && c != '[':
		return p.literal(dst)
	case depth == maxJSONDepth:
		return nil, errJSONTooDeep
	case c == '{':
		return p.object(dst, depth+1)
	}
	return p.array(dst, depth+1)
}

func (p *jsonParser) literal(dst []byte) ([]byte, error) {
	word := p.text[p.at:p.wordEnd(p.at)]
	if !isJSONLiteral(word) {
		return nil, p.expected("JSON value")
	}
	p.at += len(word)
	return append(dst, word...), nil
}

func isJSONLiteral(word string) bool { return word == "null" || word == "true" || word == "false" }

func (p *jsonParser) quoted(dst []byte) ([]byte, error) {
	dst = append(dst, '"')
	for rest := p.text[p.at+1:]; ; {
		plain := jsonPlainLength(rest)
		dst, rest = append(dst, rest[:plain]...), rest[plain:]
		switch {
		case rest == "" || rest == `\`:
			return nil, invalidJSONToken(p.text[p.at:])
		case rest[0] == '"':
			p.at = len(p.text) - len(rest) + 1
			return append(dst, '"'), nil
		case rest[0] != '\\':
			return nil, errJSONSyntax.Detailf("Character with value 0x%02x must be escaped.", rest[0])
		}
		if p.syntaxOnly && rest[1] == 'u' {
			if _, err := decodeJSONUnit(rest); err != nil {
				return nil, err
			}
			rest = rest[jsonUnitLength:]
			continue
		}
		r, size, err := decodeJSONEscape(rest)
		if err != nil {
			return nil, err
		}
		dst, rest = appendJSONRune(dst, r), rest[size:]
	}
}

func (p *jsonParser) number(dst []byte) ([]byte, error) {
	start := p.at
	p.skipByte('-', '-')
	valid := p.skipByte('0', '0') || p.skipDigits()
	if p.skipByte('.', '.') {
		valid = p.skipDigits() && valid
	}
	exponent := p.skipByte('e', 'E')
	if exponent {
		p.skipByte('+', '-')
		valid = p.skipDigits() && valid
	}
	token := p.text[start:p.wordEnd(p.at)]
	if !valid || start+len(token) != p.at {
		return nil, invalidJSONToken(token)
	}
	// Most numbers are already written as numeric would print them. Negative zero is not.
	if p.syntaxOnly || !exponent && len(token) <= maxDeclaredDigits && !strings.HasPrefix(token, "-0") {
		return append(dst, token...), nil
	}
	number, err := ParseNumeric(token)
	if err != nil {
		return nil, err
	}
	return number.AppendText(dst), nil
}

func (p *jsonParser) skipByte(either, or byte) bool {
	found := p.at < len(p.text) && (p.text[p.at] == either || p.text[p.at] == or)
	if found {
		p.at++
	}
	return found
}

func (p *jsonParser) skipDigits() bool {
	start := p.at
	for p.at < len(p.text) && p.text[p.at]-'0' <= 9 {
		p.at++
	}
	return p.at > start
}

// wordEnd returns where a run of letters, digits and underscores ends.
func (p *jsonParser) wordEnd(at int) int {
	for ; at < len(p.text); at++ {
		if c := p.text[at]; c|0x20-'a' >= 26 && c-'0' > 9 && c != '_' && c < utf8.RuneSelf {
			break
		}
	}
	return at
}

func (p *jsonParser) array(dst []byte, depth int) ([]byte, error) {
	p.at++
	if p.accept(']') {
		return append(dst, "[]"...), nil
	}
	for dst = append(dst, '['); ; dst = append(dst, ", "...) {
		var err error
		switch dst, err = p.value(dst, depth); {
		case err != nil:
			return nil, err
		case p.accept(']'):
			return append(dst, ']'), nil
		case !p.accept(','):
			return nil, p.expected(`"," or "]"`)
		}
	}
}

// object writes the members as they come, and moves them only if they turn out not to be in order.
func (p *jsonParser) object(dst []byte, depth int) ([]byte, error) {
	p.at++
	if p.accept('}') {
		return append(dst, "{}"...), nil
	}
	if p.peek() != '"' {
		return nil, p.expected(`string or "}"`)
	}
	members := make([]jsonMember, 0, 16)
	for dst = append(dst, '{'); ; dst = append(dst, ", "...) {
		var member jsonMember
		var err error
		if dst, member, err = p.member(dst, depth); err != nil {
			return nil, err
		}
		members = append(members, member)
		if p.accept('}') {
			return append(sortJSONMembers(dst, members), '}'), nil
		}
		if !p.accept(',') {
			return nil, p.expected(`"," or "}"`)
		}
	}
}

func (p *jsonParser) member(dst []byte, depth int) (_ []byte, m jsonMember, err error) {
	if p.peek() != '"' {
		return nil, m, p.expected("string")
	}
	m.start = len(dst)
	if dst, err = p.quoted(dst); err != nil {
		return nil, m, err
	}
	m.colon = len(dst)
	m.keyLength = len(m.key(dst))
	if !p.accept(':') {
		return nil, m, p.expected(`":"`)
	}
	dst, err = p.value(append(dst, ": "...), depth)
	m.end = len(dst)
	return dst, m, err
}

// jsonMember locates a key and its value in the output.
type jsonMember struct{ start, colon, end, keyLength int }

// key returns the key's characters, by which it sorts.
func (m jsonMember) key(out []byte) []byte {
	quoted := out[m.start:m.colon]
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	return JSONB(unsafe.String(&quoted[0], len(quoted))).AppendUnquoted(nil)
}

// sortJSONMembers orders the members that end out, and keeps only the last of those that share a key.
func sortJSONMembers(out []byte, members []jsonMember) []byte {
	byKey := func(a, b jsonMember) int {
		if a.keyLength != b.keyLength {
			return cmp.Compare(a.keyLength, b.keyLength)
		}
		return bytes.Compare(a.key(out), b.key(out))
	}
	ordered := 1
	for ordered < len(members) && byKey(members[ordered-1], members[ordered]) < 0 {
		ordered++
	}
	if ordered == len(members) {
		return out
	}
	start, end := members[0].start, len(out)
	slices.SortStableFunc(members, byKey)
	for i, m := range members {
		if i+1 == len(members) || byKey(m, members[i+1]) != 0 {
			out = append(append(out, ", "...), out[m.start:m.end]...)
		}
	}
	return append(out[:start], out[end+jsonSeparator:]...)
}

// expected reports that the next token is out of place, or is no token at all.
func (p *jsonParser) expected(what string) error {
	c := p.peek()
	start := p.at
	switch {
	case c == 0:
		return errJSONSyntax.Detailf("The input string ended unexpectedly.")
	case strings.IndexByte("{}[],:", c) >= 0:
		p.at++
	case c == '"' || c == '-' || '0' <= c && c <= '9':
		if _, err := p.value(nil, 0); err != nil {
			return err
		}
	default:
		if p.at = max(p.wordEnd(start), start+1); !isJSONLiteral(p.text[start:p.at]) {
			return invalidJSONToken(p.text[start:p.at])
		}
	}
	return errJSONSyntax.Detailf(`Expected %s, but found "%s".`, what, p.text[start:p.at])
}

func invalidJSONToken(token string) error {
	return errJSONSyntax.Detailf(`Token "%s" is invalid.`, token)
}
