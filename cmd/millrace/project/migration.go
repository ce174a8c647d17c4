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

// The tools that need more than a name.
const (
	goose  = "goose"
	dbmate = "dbmate"
	flyway = "Flyway"
	prisma = "Prisma"
	diesel = "Diesel"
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

// tool names the migration tool that a file is written for, or returns "".
func (f *File) tool() string {
	name := filepath.Base(f.Path)
	inOwnFolder := numbered.MatchString(filepath.Base(filepath.Dir(f.Path)))
	switch {
	case IsSpec(name):
	case strings.HasSuffix(name, upSuffix) || strings.HasSuffix(name, downSuffix):
		return "golang-migrate"
	case annotation.MatchString(f.SQL):
		return goose
	case dbmateMark.MatchString(f.SQL):
		return dbmate
	case flywayName.MatchString(name):
		return flyway
	case inOwnFolder && name == "migration.sql":
		return prisma
	case inOwnFolder && (name == "up.sql" || name == "down.sql"):
		return diesel
	}
	return ""
}

func (f *File) isForTool() bool { return f.tool() != "" }

// kindOf names the tool of some migrations.
func kindOf(files []*File) string {
	if i := slices.IndexFunc(files, (*File).isForTool); i >= 0 {
		// Prisma's users keep a down.sql too.
		if slices.ContainsFunc(files, func(f *File) bool { return f.tool() == prisma }) {
			return prisma
		}
		return files[i].tool()
	}
	return "numbered"
}

// series is the same for the files that are put in order together.
func (f *File) series() string {
	switch f.tool() {
	case flyway:
		return "" // It takes no notice of subfolders.
	case prisma, diesel:
		return filepath.Join(filepath.Dir(filepath.Dir(f.Path)), "*")
	}
	return filepath.Dir(f.Path)
}

// pairing returns a name that a migration shares with any file that undoes it, and whether this is that file.
func (f *File) pairing() (name string, undoes bool) {
	switch f.tool() {
	case flyway:
		if version, undoes := f.flywayVersion(); version != nil {
			return "V" + strings.Join(version, "."), undoes
		}
	case prisma, diesel:
		return filepath.Dir(f.Path), filepath.Base(f.Path) == "down.sql"
	}
	if stem, undoes := strings.CutSuffix(f.Path, downSuffix); undoes {
		return stem + upSuffix, true
	}
	return f.Path, false
}

// inSequence makes a step of each file, or pair of files.
func inSequence(files []*File) (steps []Step) {
	// A shell lists 10 before 2, and a migration tool would not.
	if !slices.ContainsFunc(files, func(f *File) bool { return f.tool() != flyway }) {
		slices.SortStableFunc(files, compareAsFlyway)
	} else if !slices.ContainsFunc(files, func(f *File) bool { return !f.isForTool() }) {
		slices.SortStableFunc(files, func(a, b *File) int { return compareNaturally(a.Path, b.Path) })
	}
	ups, downs := map[string]*File{}, map[string]*File{}
	for _, f := range files {
		if name, undoes := f.pairing(); undoes {
			downs[name] = f
		} else {
			ups[name] = f
		}
	}
	for _, f := range files {
		switch name, undoes := f.pairing(); {
		case undoes && ups[name] == nil:
			orphan := pgerr.New(pgerr.UndefinedFile, "there is no %s for this file to undo", filepath.Base(name))
			steps = append(steps, Step{Down: []*Statement{f.fault(0, orphan)}})
		case undoes:
		case downs[name] != nil:
			steps = append(steps, Step{Up: f.asOneQuery(), Down: downs[name].asOneQuery()})
		default:
			steps = append(steps, f.step())
		}
	}
	return steps
}

// step is for a file that no other undoes.
func (f *File) step() Step {
	switch f.tool() {
	case "":
		return Step{Up: f.whole()}
	case goose:
		return f.gooseStep()
	case dbmate:
		return f.dbmateStep()
	}
	return Step{Up: f.asOneQuery()}
}

func (f *File) whole() []*Statement { return slices.Concat(f.Faults, f.statements(0, len(f.SQL))) }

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
