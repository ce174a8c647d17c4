package types

import (
	"regexp"
	"strings"
)

const (
	nameSpaces = " \t\n\f\r"
	quotedPart = `(?:"[^"]*")+`
)

var (
	identifierPart = regexp.MustCompile(`^(?:` + quotedPart + `|[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*)`)
	loosePart      = regexp.MustCompile(`^(?:` + quotedPart + `|[^."\s][^.\s]*)`)
)

// CutDottedName reads identifiers with dots between them, and returns what follows the last.
func CutDottedName(text string) (parts []string, rest string, ok bool) {
	return cutParts(text, identifierPart)
}

// SplitDottedName reads the input of a reg kind, where only dots and spaces need quotes.
func SplitDottedName(text string) (parts []string, ok bool) {
	parts, rest, ok := cutParts(text, loosePart)
	for i, part := range parts {
		parts[i] = FitName(part)
	}
	return parts, ok && rest == ""
}

func cutParts(text string, form *regexp.Regexp) (parts []string, rest string, ok bool) {
	for more := true; more; text, more = strings.CutPrefix(text, ".") {
		text = strings.TrimLeft(text, nameSpaces)
		part := form.FindString(text)
		if part == "" || part == `""` {
			return nil, "", false
		}
		parts, text = append(parts, unquoteName(part)), strings.TrimLeft(text[len(part):], nameSpaces)
	}
	return parts, text, true
}

func unquoteName(part string) string {
	if part[0] == '"' {
		return strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, part)
}
