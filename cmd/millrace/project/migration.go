package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The ends of the names of golang-migrate's two files.
const (
	upSuffix   = ".up.sql"
	downSuffix = ".down.sql"
)

var (
	numbered = regexp.MustCompile(`^[vV]?\d`)
	nameRun  = regexp.MustCompile(`\d+|\D+`)
)

// areMigrations reports whether the files of one folder are to run in the order of their names.
func areMigrations(files []*File) bool {
	unnumbered := func(f *File) bool { return !numbered.MatchString(filepath.Base(f.Path)) }
	return slices.ContainsFunc(files, (*File).isForTool) || !slices.ContainsFunc(files, unnumbered)
}

// isForTool reports whether a file is written for goose or golang-migrate.
func (f *File) isForTool() bool {
	return strings.HasSuffix(f.Path, upSuffix) || strings.HasSuffix(f.Path, downSuffix) || annotation.MatchString(f.SQL)
}

// inSequence makes a step of each file, or pair of files.
func inSequence(files []*File) (steps []Step) {
	// A shell lists 10 before 2, and a migration tool would not.
	if !slices.ContainsFunc(files, func(f *File) bool { return !f.isForTool() }) {
		slices.SortStableFunc(files, func(a, b *File) int { return compareNaturally(a.Path, b.Path) })
	}
	byPath := map[string]*File{}
	for _, f := range files {
		byPath[f.Path] = f
	}
	for _, f := range files {
		up, isUp := strings.CutSuffix(f.Path, upSuffix)
		down, isDown := strings.CutSuffix(f.Path, downSuffix)
		switch {
		case isDown && byPath[down+upSuffix] == nil:
			orphan := pgerr.New(pgerr.UndefinedFile, "there is no %s for this file to undo", filepath.Base(down+upSuffix))
			steps = append(steps, Step{Down: []*Statement{f.fault(0, orphan)}})
		case isDown:
		case isUp && byPath[up+downSuffix] != nil:
			steps = append(steps, Step{Up: f.asOneQuery(), Down: byPath[up+downSuffix].asOneQuery()})
		case isUp:
			steps = append(steps, Step{Up: f.asOneQuery()})
		case annotation.MatchString(f.SQL):
			steps = append(steps, f.gooseStep())
		default:
			steps = append(steps, Step{Up: f.whole()})
		}
	}
	return steps
}

func (f *File) whole() []*Statement { return f.statements(0, len(f.SQL)) }

// asOneQuery returns a file's statements as they run when it is sent whole, which makes several a transaction.
func (f *File) asOneQuery() []*Statement {
	statements := f.whole()
	if len(statements) < 2 || slices.ContainsFunc(statements, (*Statement).controlsTransaction) {
		return statements
	}
	return f.inTransaction(statements)
}

// compareNaturally orders names with their runs of digits as numbers, so that 2 comes before 10.
func compareNaturally(a, b string) int {
	byRuns := slices.CompareFunc(nameRun.FindAllString(a, -1), nameRun.FindAllString(b, -1), func(a, b string) int {
		if isDigit(a[0]) && isDigit(b[0]) {
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(len(a)-len(b), strings.Compare(a, b))
		}
		return strings.Compare(a, b)
	})
	return cmp.Or(byRuns, strings.Compare(a, b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
