package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// flywayName matches a versioned migration, the file that undoes one, or a repeatable one.
var flywayName = regexp.MustCompile(`^(?:([VU])(\d+(?:[._]\d+)*)|R)__`)

// flywayVersion returns the parts of a version, without the zeros that do not count, or nil for a repeatable migration.
func (f *File) flywayVersion() (parts []string, undoes bool) {
	match := flywayName.FindStringSubmatch(filepath.Base(f.Path))
	for part := range strings.FieldsFuncSeq(match[2], func(r rune) bool { return r == '.' || r == '_' }) {
		parts = append(parts, strings.TrimLeft(part[:len(part)-1], "0")+part[len(part)-1:])
	}
	for len(parts) > 1 && parts[len(parts)-1] == "0" {
		parts = parts[:len(parts)-1]
	}
	return parts, match[1] == "U"
}

// compareAsFlyway orders by version, and then the repeatable migrations by name.
func compareAsFlyway(a, b *File) int {
	first, _ := a.flywayVersion()
	second, _ := b.flywayVersion()
	switch {
	case first == nil && second == nil:
		return strings.Compare(a.description(), b.description())
	case first == nil || second == nil:
		return len(second) - len(first)
	}
	return slices.CompareFunc(first, second, compareNaturally)
}

// description is a file's name as Flyway compares it.
func (f *File) description() string {
	return strings.ReplaceAll(strings.TrimSuffix(filepath.Base(f.Path), ".sql"), "_", " ")
}
