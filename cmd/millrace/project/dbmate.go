package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// dbmateMark is a line such as "-- migrate:up transaction:false".
var dbmateMark = regexp.MustCompile(`(?m)^--[ \t]*migrate:(up|down)\b(.*)$`)

// dbmateStep divides a migration at its marks. Each part is a transaction unless its mark says not.
func (f *File) dbmateStep() (step Step) {
	marks := dbmateMark.FindAllStringSubmatchIndex(f.SQL, -1)
	if early := f.statements(0, marks[0][0]); len(early) > 0 {
		misplaced := pgerr.New(pgerr.SyntaxError, `this comes before "-- migrate:up"`)
		step.Up = append([]*Statement{f.fault(int(early[0].start), misplaced)}, early...)
	}
	for i, mark := range marks {
		end := len(f.SQL)
		if i+1 < len(marks) {
			end = marks[i+1][0]
		}
		part := f.statements(mark[0], end)
		if !slices.Contains(strings.Fields(f.SQL[mark[4]:mark[5]]), "transaction:false") {
			part = f.inTransaction(part)
		}
		if f.SQL[mark[2]:mark[3]] == "up" {
			step.Up = append(step.Up, part...)
		} else {
			step.Down = append(step.Down, part...)
		}
	}
	return step
}
