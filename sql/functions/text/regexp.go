package text

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/text/regex"
	"github.com/millrace-db/millrace/sql/types"
)

var regexpFuncs = []kernel.Func{
	regexpFunc{
		name: "regexp_like", forms: optional(flags), result: types.Bool,
		doc: "`~` with flags: `i` ignores case, `n` makes newlines end lines, `x` ignores white space, and " +
			"`c`, `m`, `p`, `q`, `s`, `t` and `w` are as in PostgreSQL.",
		examples: []kernel.Example{{SQL: "regexp_like('Mill', '^m', 'i')", Result: "t"}},
	}.scalar(regexpLike),
	regexpFunc{
		name: "regexp_match", forms: optional(flags), result: textArray,
		doc:      "The groups of the first match, or all of it if there are none. NULL if nothing matches.",
		examples: []kernel.Example{{SQL: `regexp_match('lane=42', '(\w+)=(\d+)')`, Result: "{lane,42}"}},
	}.scalar(regexpMatch),
	regexpFunc{
		name: "regexp_count", forms: optional(start, flags), result: types.Int4,
		doc:      "`(string, pattern, start, flags)`: the number of matches.",
		examples: []kernel.Example{{SQL: `regexp_count('1 22 333', '\d+', 2)`, Result: "2"}},
	}.scalar(regexpCount),
	regexpFunc{
		name: "regexp_instr", forms: optional(start, nth, endOption, flags, subexpression), result: types.Int4,
		doc: "`(string, pattern, start, n, end, flags, group)`: the position of the nth match, or if `end` is 1 " +
			"of what follows it, or 0.",
		examples: []kernel.Example{{SQL: `regexp_instr('1 22 333', '\d+', 1, 3)`, Result: "6"}},
	}.scalar(regexpInstr),
	regexpFunc{
		name: "regexp_substr", forms: optional(start, nth, flags, subexpression), result: types.Text,
		doc:      "`(string, pattern, start, n, flags, group)`: the nth match, or NULL.",
		examples: []kernel.Example{{SQL: `regexp_substr('1 22 333', '\d+', 1, 2)`, Result: "22"}},
	}.scalar(regexpSubstr),
	regexpFunc{
		name: "regexp_replace", result: types.Text, global: true,
		forms: append(optional(replacement, start, nth, flags)[1:], []parameter{replacement, flags}),
		doc: "`(string, pattern, replacement, start, n, flags)`: replaces the nth match, or all if n is 0 or with " +
			"the flag `g`. In the replacement, `\\1` to `\\9` are groups and `\\&` is the match.",
		examples: []kernel.Example{{SQL: `regexp_replace('a1 b2', '(.)(\d)', '\2\1', 'g')`, Result: "1a 2b"}},
	}.scalar(regexpReplace),
	regexpFunc{
		name: "regexp_split_to_array", forms: optional(flags), result: textArray,
		doc:      "The parts between the matches.",
		examples: []kernel.Example{{SQL: `regexp_split_to_array('a, b,c', ',\s*')`, Result: "{a,b,c}"}},
	}.scalar(regexpSplitToArray),
	regexpFunc{
		name: "substring", forms: optional(), result: types.Text,
		doc:      "The first match of a regular expression, or its first group if it has one.",
		examples: []kernel.Example{{SQL: `substring('lane=42' FROM '=(\d+)')`, Result: "42"}},
	}.scalar(regexpSubstring),
}

// Sets lists the family's set-returning functions.
var Sets = []kernel.SetFunc{
	regexpFunc{
		name: "regexp_matches", forms: optional(flags), result: textArray, global: true,
		doc:      "`regexp_match` as a row, or with the flag `g` as a row for each match.",
		examples: []kernel.Example{{SQL: `regexp_matches('a1 b2', '(.)(\d)', 'g')`, Result: "{a,1}; {b,2}"}},
	}.set(regexpMatches),
	regexpFunc{
		name: "regexp_split_to_table", forms: optional(flags), result: types.Text,
		doc:      "The parts between the matches.",
		examples: []kernel.Example{{SQL: `regexp_split_to_table('a  b', '\s+')`, Result: "a; b"}},
	}.set(func(dst []string, s *search) []string { return slices.AppendSeq(dst, s.parts) }),
}

func (s *search) begin() {
	from := types.CharOffset(s.text, int(s.integers[start])-1)
	if from == len(s.text) && s.integers[start]-1 > charLength(s.text) {
		from++
	}
	s.Search(s.text, from)
}

// find moves to the nth match.
func (s *search) find() bool {
	s.begin()
	for range s.integers[nth] {
		if !s.Next() {
			return false
		}
	}
	return true
}

// firstGroup is the whole match if there are no parentheses.
func (s *search) firstGroup() int { return min(1, s.Groups()) }

// findGroup returns the chosen group of the nth match.
func (s *search) findGroup() (span regex.Span, found bool, err error) {
	if s.integers[nth] == everyMatch {
		return span, false, nth.invalid(everyMatch)
	}
	if !s.find() {
		return span, false, nil
	}
	group := int(s.integers[subexpression])
	if group == 1 {
		group = s.firstGroup()
	}
	span = s.Span(group)
	return span, span.Start >= 0, nil
}

func regexpLike(out *batch.Builder, s *search) error {
	batch.Append(out, s.Matches(s.text))
	return nil
}

func regexpCount(out *batch.Builder, s *search) error {
	var count int32
	for s.begin(); s.Next(); {
		count++
	}
	batch.Append(out, count)
	return nil
}

func regexpInstr(out *batch.Builder, s *search) error {
	switch span, found, err := s.findGroup(); {
	case err != nil:
		return err
	case !found:
		batch.Append(out, int32(0))
	case s.integers[endOption] == 1:
		batch.Append(out, charLength(s.text[:span.End])+1)
	default:
		batch.Append(out, charLength(s.text[:span.Start])+1)
	}
	return nil
}

func regexpSubstr(out *batch.Builder, s *search) error {
	switch span, found, err := s.findGroup(); {
	case err != nil:
		return err
	case found:
		out.AppendString(s.text[span.Start:span.End])
	default:
		out.AppendNull()
	}
	return nil
}

func regexpSubstring(out *batch.Builder, s *search) error {
	s.integers[subexpression] = 1
	return regexpSubstr(out, s)
}

func regexpMatch(out *batch.Builder, s *search) error {
	if s.find() {
		out.Commit(s.appendGroups(out.Buffer()))
	} else {
		out.AppendNull()
	}
	return nil
}

func regexpMatches(dst []string, s *search) []string {
	var arrays []byte
	for s.begin(); (s.global || arrays == nil) && s.Next(); {
		from := len(arrays)
		arrays = s.appendGroups(arrays)
		dst = append(dst, view(arrays[from:]))
	}
	return dst
}

func (s *search) appendGroups(dst []byte) []byte {
	dst = types.AppendListHeader(dst, types.Text, max(s.Groups(), 1))
	for group := s.firstGroup(); group <= s.Groups(); group++ {
		text, found := s.Group(group)
		dst = types.Datum{Kind: types.Text, Null: !found, Stored: text}.AppendEncoded(dst)
	}
	return dst
}

func regexpReplace(out *batch.Builder, s *search) error {
	dst, copied := out.Buffer(), 0
	limit, every := len(dst)+maxLength, s.integers[nth] == everyMatch
	for found := s.find() && (!every || s.Next()); found; found = every && s.Next() {
		match := s.Span(0)
		if dst = s.appendReplacement(append(dst, s.text[copied:match.Start]...), limit); len(dst) > limit {
			return errTooLong
		}
		copied = match.End
	}
	out.Commit(append(dst, s.text[copied:]...))
	return nil
}

// appendReplacement gives up once it is past the limit.
func (s *search) appendReplacement(dst []byte, limit int) []byte {
	for rest := s.replacement; len(dst) <= limit; {
		at := strings.IndexByte(rest, '\\')
		if at < 0 || at == len(rest)-1 {
			return append(dst, rest...)
		}
		inserted := rest[at : at+2]
		if group := strings.IndexByte("&123456789", inserted[1]); group >= 0 {
			inserted, _ = s.Group(group)
		} else if inserted == `\\` {
			inserted = `\`
		}
		dst, rest = append(append(dst, rest[:at]...), inserted...), rest[at+2:]
	}
	return dst
}

// parts yields the text between matches. An empty match splits nothing at either end, or just after another match.
func (s *search) parts(yield func(string) bool) {
	from := 0
	for s.begin(); s.Next(); {
		if match := s.Span(0); match.Start < len(s.text) && match.End > from {
			if !yield(s.text[from:match.Start]) {
				return
			}
			from = match.End
		}
	}
	yield(s.text[from:])
}

func regexpSplitToArray(out *batch.Builder, s *search) error {
	array := types.BeginArray(out.Buffer(), types.Text)
	for part := range s.parts {
		array.AppendString(part)
	}
	out.Commit(array.End())
	return nil
}
