package regex

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// class is a set of characters. An automaton asks it about a character once, and remembers the answer.
type class func(rune) bool

// classes are the named ones, as the C.UTF-8 locale has them.
var classes = map[string]class{
	"alnum":  IsAlnum,
	"alpha":  func(r rune) bool { return IsAlnum(r) && !isDigit(r) },
	"ascii":  func(r rune) bool { return r < utf8.RuneSelf },
	"blank":  func(r rune) bool { return r == ' ' || r == '\t' },
	"cntrl":  unicode.IsControl,
	"digit":  isDigit,
	"graph":  isGraph,
	"lower":  func(r rune) bool { return unicode.In(r, unicode.Ll, unicode.Other_Lowercase) },
	"print":  isPrint,
	"punct":  func(r rune) bool { return isGraph(r) && !IsAlnum(r) },
	"space":  isSpace,
	"upper":  func(r rune) bool { return unicode.In(r, unicode.Lu, unicode.Lt, unicode.Other_Uppercase) },
	"word":   isWord,
	"xdigit": func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) },
}

var shorthands = map[string]class{
	`\d`: isDigit, `\s`: isSpace, `\w`: isWord, `\D`: not(isDigit), `\S`: not(isSpace), `\W`: not(isWord),
}

func not(c class) class { return func(r rune) bool { return !c(r) } }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isGraph(r rune) bool { return isPrint(r) && !isSpace(r) }
func isPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }
func isWord(r rune) bool  { return IsAlnum(r) || r == '_' }

// IsAlnum reports whether a character is a letter or a digit.
func IsAlnum(r rune) bool {
	if r < utf8.RuneSelf {
		return isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.In(r, unicode.Nl, unicode.Other_Alphabetic)
}

// isSpace leaves out the spaces that do not break a line.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}

// side is all that a constraint may know of the character on one side of a position.
type side uint8

const (
	edge side = iota // of the text
	newline
	word
	other
	sides
)

// endOfText stands for the character beyond either end. No text holds it.
const endOfText = 0

func sideOf(r rune) side {
	switch {
	case r == endOfText:
		return edge
	case r == '\n':
		return newline
	case isWord(r):
		return word
	}
	return other
}

// constraint matches no characters, at the positions where it holds.
type constraint func(before, after side) bool

func textStart(before, _ side) bool     { return before == edge }
func textEnd(_, after side) bool        { return after == edge }
func lineStart(before, _ side) bool     { return before <= newline }
func lineEnd(_, after side) bool        { return after <= newline }
func wordStart(before, after side) bool { return before != word && after == word }
func wordEnd(before, after side) bool   { return before == word && after != word }

var constraints = map[string]constraint{
	`\A`: textStart, `\Z`: textEnd, `\m`: wordStart, `\M`: wordEnd,
	`\y`: func(before, after side) bool { return (before == word) != (after == word) },
	`\Y`: func(before, after side) bool { return (before == word) == (after == word) },
}
