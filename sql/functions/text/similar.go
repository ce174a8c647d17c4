package text

import (
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var similarFuncs = []kernel.Func{
	{
		Name: "similar_to_escape", Doc: "`SIMILAR TO`: rewrites an SQL pattern as a regular expression.",
		Examples: []kernel.Example{
			{SQL: "similar_to_escape('(a|b)%')", Result: "^(?:(?:a|b).*)$"},
			{SQL: "'mill' SIMILAR TO '(m|h)_l+'", Result: "t"},
		},
		Overloads: []kernel.Overload{
			kernel.Append1(func(dst []byte, pattern string) ([]byte, error) { return similarEscape(dst, pattern, `\`) }),
			kernel.Append2(similarEscape),
		},
	},
	{
		Name: "substring", Doc: "The part of a `SIMILAR TO` match between two escaped double quotes.",
		Examples:  []kernel.Example{{SQL: `substring('millrace' SIMILAR '%#"l+r#"%' ESCAPE '#')`, Result: "llr"}},
		Overloads: []kernel.Overload{kernel.PerCall(similarSubstring)},
	},
}

func similarSubstring(kernel.Call) kernel.Overload {
	var c compiled
	var rewritten []byte
	return kernel.Strict3(func(s, pattern, escape string) (_ string, err error) {
		if rewritten, err = similarEscape(rewritten[:0], pattern, escape); err != nil {
			return "", err
		}
		if err := c.compile(view(rewritten), ""); err != nil {
			return "", err
		}
		if c.Search(s, 0); c.Next() {
			if part, found := c.Group(min(1, c.Groups())); found {
				return part, nil
			}
		}
		return "", kernel.ErrNull
	})
}

var (
	similarSpellings = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}
	// similarSeparators make the part before the quotes as short as it can be, and the part between them as long.
	similarSeparators = []string{"){1,1}?(", "){1,1}(?:"}

	errSeparators = pgerr.New(pgerr.InvalidUseOfEscapeCharacter,
		"SQL regular expression may not contain more than two escape-double-quote separators")
)

func similarEscape(dst []byte, pattern, escape string) ([]byte, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return nil, errLongEscape
	}
	dst = append(dst, "^(?:"...)
	separators, escaped := similarSeparators, false
	var within brackets
	for _, r := range pattern {
		switch {
		case escaped && r == '"' && within.depth == 0:
			if len(separators) == 0 {
				return nil, errSeparators
			}
			dst, separators, escaped = append(dst, separators[0]...), separators[1:], false
		case escaped:
			dst, escaped = utf8.AppendRune(append(dst, '\\'), r), false
			within.pass('\\')
		case strings.ContainsRune(escape, r):
			escaped = true
		case similarSpellings[r] != "" && (within.depth == 0 || r == '\\'):
			dst = append(dst, similarSpellings[r]...)
			within.pass(r)
		default:
			dst = utf8.AppendRune(dst, r)
			within.pass(r)
		}
	}
	return append(dst, ")$"...), nil
}

// brackets follows a pattern into and out of bracket expressions, where wildcards stand for themselves.
type brackets struct {
	depth int
	// opened says that the outermost has no item yet, so that ] would be one, and negated that it has its ^.
	opened, negated bool
}

func (b *brackets) pass(r rune) {
	switch {
	case r == '[':
		*b = brackets{depth: b.depth + 1, opened: b.depth == 0}
	case r == '^' && b.opened && !b.negated:
		b.negated = true
	case r == ']' && !b.opened && b.depth > 0:
		b.depth--
	default:
		b.opened = false
	}
}
