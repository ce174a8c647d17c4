package slt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/cmd/millrace/project"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// runFile runs a file's records, up to its end or a halt.
func (r *run) runFile(ctx context.Context, path string) error {
	s, err := r.load(path)
	if err != nil {
		return err
	}
	if slices.Contains(r.open, s) {
		return r.stop(path + " includes itself")
	}
	r.open = append(r.open, s)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	for _, r.record = range s.records {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case r.record.skipped:
		case r.record.word(0) == "halt":
			return nil
		default:
			if err := r.runRecord(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) load(path string) (s *script, err error) {
	key, err := filepath.Abs(path)
	if err == nil && r.scripts[key] == nil {
		r.scripts[key], err = readScript(path)
	}
	return r.scripts[key], err
}

func (r *run) runRecord(ctx context.Context) error {
	switch record := r.record; record.word(0) {
	case "statement", "query":
		return r.runSQL(ctx)
	case "include":
		return r.include(ctx, record.rest(1))
	case "sleep":
		return r.advanceClock(ctx, parser.QuoteString(record.rest(1))+"::interval")
	case "clock":
		return r.advanceClock(ctx, parser.QuoteString(record.rest(1))+"::timestamptz - now()")
	case "control":
		return r.control(record.word(1), record.rest(2))
	case "hash-threshold":
		var err error
		if r.hashThreshold, err = strconv.Atoi(record.word(1)); err != nil {
			return r.stop("hash-threshold needs a number")
		}
		return nil
	}
	return r.stop(fmt.Sprintf("unknown record %q", r.record.word(0)),
		"HINT: A record starts with statement, query, include, sleep, clock, control, hash-threshold or halt, "+
			"and has no blank line in it.")
}

func (r *run) control(name, value string) error {
	switch {
	case name == "sortmode" && slices.Contains(sortModes, value):
		r.sortMode = value
	case name == "fixtures" && (value == "on" || value == "off"):
		r.rehearsal.RealSources = value == "off"
	default:
		return r.stop(fmt.Sprintf("unknown control %q", r.record.rest(1)),
			"HINT: There are sortmode nosort, rowsort or valuesort, and fixtures on or off.")
	}
	return nil
}

// advanceClock uses a session of its own, whose zone is UTC and whose transaction is new.
func (r *run) advanceClock(ctx context.Context, interval string) error {
	c, err := r.connect()
	if err != nil {
		return err
	}
	defer c.session.Close()
	if _, err := c.query(ctx, "SELECT mr_catalog.advance_clock("+interval+")"); err != nil {
		return r.stop(describe(pgerr.From(err)))
	}
	return nil
}

// include runs the files and folders that a pattern names, counting from the folder of the file that it is in.
func (r *run) include(ctx context.Context, pattern string) error {
	including := r.record
	paths := match(filepath.Dir(including.script.path), pattern)
	if paths == nil {
		return r.stop(fmt.Sprintf("no file matches %q", pattern))
	}
	isTest := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir() && !strings.EqualFold(filepath.Ext(path), ".sql") && !project.IsSpec(path)
	}
	if !slices.ContainsFunc(paths, isTest) {
		return r.includeSQL(ctx, paths)
	}
	for _, path := range paths {
		var err error
		if r.record = including; isTest(path) {
			err = r.runFile(ctx, path)
		} else {
			err = r.includeSQL(ctx, []string{path})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var globSigns = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// match returns the paths that a pattern names in a folder, whose own name is no pattern.
func match(folder, pattern string) []string {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(globSigns.Replace(folder), pattern)
	}
	paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	return paths
}

// includeSQL runs a pipeline in a session of its own, as a deployment would.
func (r *run) includeSQL(ctx context.Context, paths []string) error {
	p, err := project.Load(paths, r.Vars)
	if err != nil {
		return r.stop(err.Error())
	}
	c, err := r.connect()
	if err != nil {
		return err
	}
	defer c.session.Close()
	for _, step := range p.Steps {
		for _, s := range step.Up {
			if err := c.executeIncluded(ctx, s); err != nil {
				cause := s.InFile(err)
				line, column, node := s.File.Origin.Locate(s.File.SQL, cause.Position)
				text := fmt.Sprintf("%s:%d:%d: ERROR: %s%s", s.File.Path, line, column, node, describe(cause))
				return r.stop("the included SQL failed", supplemented(text, cause, s.File.SQL)...)
			}
		}
		if c.session.Status() != 'I' {
			return r.stop("the included SQL leaves a transaction open")
		}
	}
	return nil
}

func (c *client) executeIncluded(ctx context.Context, s *project.Statement) error {
	if s.Err != nil {
		return s.Err
	}
	_, err := c.execute(ctx, s.Statement)
	return err
}
