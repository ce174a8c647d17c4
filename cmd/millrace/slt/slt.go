// Package slt runs sqllogictest files against a rehearsal, in which tables and views stand in for sources and sinks.
// docs/testing.md has the format.
//
// A file goes on after a wrong answer, but stops at any other failure, since what follows would fail only for that.
package slt

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/parser"
)

// Extensions end the names of the test files in a folder.
var Extensions = []string{".slt", sqliteExtension}

// sqliteExtension marks a file in SQLite's dialect.
const sqliteExtension = ".test"

// maxWarnings is how many of the latest warnings a failure shows.
const maxWarnings = 5

// Options say how to run a file.
type Options struct {
	// Vars are filled into the SQL.
	Vars map[string]string
	// Timeout bounds each record, and each statement that is included.
	Timeout time.Duration
	// Rewrite puts the answers that were given in the place of those that were expected.
	Rewrite bool
}

// Outcome is how a file did.
type Outcome struct {
	Path string
	// Passed and Rewritten count statements and queries.
	Passed, Rewritten int
	Failures          []Failure
	Elapsed           time.Duration
}

// Failure is a record that did not do what it says. Its Line is 0 if the file as a whole failed.
type Failure struct {
	Path    string
	Line    int
	Message string
	Details []string
}

// Lines returns the failure as it is shown.
func (f Failure) Lines() []string {
	lines := []string{fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message)}
	if f.Line == 0 {
		lines[0] = fmt.Sprintf("%s: %s", f.Path, f.Message)
	}
	for _, detail := range f.Details {
		for line := range strings.SplitSeq(detail, "\n") {
			lines = append(lines, strings.TrimRight("    "+line, " "))
		}
	}
	return lines
}

// NewClock returns the clock for a test's engine. It always starts at the same time, and before any that a test is
// likely to want, since it cannot go back.
func NewClock() *wall.Clock {
	clock := wall.Manual()
	clock.Resume(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	return clock
}

// run is the state of one file, and of those that it includes.
type run struct {
	Options
	Outcome
	rehearsal *engine.Rehearsal
	clients   map[string]*client

	// open lists the files being run, outermost first, and record is where the last of them stands.
	open     []*script
	record   *record
	warnings []string

	sortMode      string
	hashThreshold int
	// labels has the digest of each label's first answer.
	labels map[string]string
	// scripts has each file by its absolute path, so that one which is included twice is rewritten once.
	scripts map[string]*script
	edits   map[*record]*edit
}

// errStopped ends a file after a failure that has been noted.
var errStopped = errors.New("stopped")

// Run runs a file on a new engine, which must be Bounded and have a clock from NewClock.
func Run(ctx context.Context, e *engine.Engine, path string, options Options) Outcome {
	r := &run{
		Options: options, Outcome: Outcome{Path: path}, rehearsal: e.Rehearse(), clients: map[string]*client{},
		sortMode: noSort, labels: map[string]string{}, scripts: map[string]*script{}, edits: map[*record]*edit{},
	}
	began := time.Now()
	err := r.runFile(ctx, path)
	for _, c := range r.clients {
		c.session.Close()
	}
	if errors.Is(err, errStopped) {
		err = nil
	}
	if err = errors.Join(err, r.saveEdits()); err != nil {
		r.Failures = append(r.Failures, Failure{Path: path, Message: err.Error()})
	}
	r.Elapsed = time.Since(began)
	return r.Outcome
}

func (r *run) saveEdits() (err error) {
	edits := map[*script][]*edit{}
	for record, e := range r.edits {
		edits[record.script] = append(edits[record.script], e)
	}
	for s := range edits {
		err = errors.Join(err, s.rewrite(edits[s]))
	}
	r.Rewritten = len(r.edits)
	return err
}

// fail notes a failure of the current record, and shows its SQL before the details.
func (r *run) fail(message string, details ...string) {
	f := Failure{Path: r.record.script.path, Line: r.record.first + 1, Message: message}
	if r.record.sql != "" {
		f.Details = []string{parser.Mask(r.record.sql)}
	}
	f.Details = append(append(f.Details, details...), r.warnings[max(len(r.warnings)-maxWarnings, 0):]...)
	r.Failures, r.warnings = append(r.Failures, f), nil
}

// stop is fail for a record after which the file cannot go on.
func (r *run) stop(message string, details ...string) error {
	r.fail(message, details...)
	return errStopped
}

// differs is fail for a record that an edit would mend.
func (r *run) differs(mend *edit, message string, details ...string) {
	if r.Rewrite {
		r.edits[r.record] = mend
	} else {
		r.fail(message, details...)
	}
}
