package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/cmd/millrace/project"
	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

func checkCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find the errors in SQL files, pipeline specs and folders",
		Long:  "Parse, bind and plan SQL files and folders, and list every error. No server, store or connector is used.",
		Args:  cobra.MinimumNArgs(1),
	}
	vars := addVariablesFlag(command.Flags())
	command.RunE = func(command *cobra.Command, paths []string) error {
		p, err := project.Load(paths, vars)
		if err != nil {
			return err
		}
		c := &checker{project: p, statements: map[any]*project.Statement{}}
		// Nothing is ever committed to this store.
		s := &store{Options: engine.Options{Workers: 1, Memory: 2 << 30}}
		if err := s.use(func(e *engine.Engine) error { return c.run(command.Context(), e) }); err != nil {
			return err
		}
		return c.report(std)
	}
	return command
}

// checker gathers the errors and warnings of a project. It is the client of the engine's Checker.
type checker struct {
	project *project.Project
	planner *engine.Checker
	fallout project.Fallout
	// statements finds a statement by its node, and current is the one being checked.
	statements map[any]*project.Statement
	current    *project.Statement

	found []*diagnostic
	// unchecked counts the statements that failed only because another had.
	unchecked int
}

func (c *checker) run(ctx context.Context, e *engine.Engine) (err error) {
	if c.planner, err = e.NewChecker(c); err != nil {
		return err
	}
	defer c.planner.Close()
	for _, step := range c.project.Steps {
		c.checkAll(ctx, step.Up)
		if step.Down != nil {
			restore, fallout := c.planner.Save(), c.fallout.Clone()
			c.checkAll(ctx, step.Down)
			restore()
			c.fallout = fallout
		}
	}
	growths, err := c.planner.Growth()
	for _, growth := range growths {
		c.add("WARNING", c.statements[growth.Node], growth.Warning)
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (c *checker) checkAll(ctx context.Context, statements []*project.Statement) {
	var begin *project.Statement
	for i, s := range statements {
		if ctx.Err() != nil {
			return
		}
		if !c.planner.InTransaction() {
			begin = s
		}
		c.check(ctx, s)
		if endsFile := i+1 == len(statements) || statements[i+1].File != s.File; endsFile && c.planner.InTransaction() {
			c.add("ERROR", begin, errOpenTransaction)
			commit, _ := parser.Parse("COMMIT")
			_ = c.planner.Check(ctx, commit[0]) // it cannot fail in a transaction
		}
	}
}

func (c *checker) check(ctx context.Context, s *project.Statement) {
	c.current, c.statements[s.Node] = s, s
	failure := s.Err
	if failure == nil {
		err := c.planner.Check(ctx, s.Statement)
		if err == nil {
			c.fallout.Succeeded(s)
			return
		}
		failure = pgerr.From(err)
	}
	switch explained := c.fallout.Failed(s, failure); {
	case explained:
		c.unchecked++
	case failure.Code == pgerr.Warning:
		c.add("WARNING", s, failure)
	default:
		c.add("ERROR", s, failure)
	}
}

func (c *checker) add(severity string, s *project.Statement, cause *pgerr.Error) {
	c.found = append(c.found, diagnose(severity, s, cause))
}

// diagnose points a message about a statement at its file.
func diagnose(severity string, s *project.Statement, cause *pgerr.Error) *diagnostic {
	file := scriptOf(s.File)
	return &diagnostic{severity: severity, cause: file.blameVariable(s.InFile(cause)), script: file}
}

// report prints what was found, in the order of the files and their lines.
func (c *checker) report(std streams) error {
	rank := map[string]int{}
	for i, f := range c.project.Files {
		rank[f.Path] = i
	}
	slices.SortStableFunc(c.found, func(a, b *diagnostic) int {
		return cmp.Or(rank[a.script.name]-rank[b.script.name], a.cause.Position-b.cause.Position)
	})
	counts := map[string]int{}
	// A SET among declarations runs again for each that follows it.
	same := func(a, b *diagnostic) bool { return a.script.name == b.script.name && *a.cause == *b.cause }
	for _, d := range slices.CompactFunc(c.found, same) {
		counts[d.severity]++
		fmt.Fprintln(std.err, d)
	}
	summary := fmt.Sprintf("%s and %s in %s",
		plural(counts["ERROR"], "error"), plural(counts["WARNING"], "warning"), plural(len(c.project.Files), "file"))
	if kinds := c.project.Kinds; kinds != nil {
		summary += ", read as " + strings.Join(kinds, " and ")
	}
	if c.unchecked > 0 {
		summary += fmt.Sprintf("; %s could not be checked as a result", plural(c.unchecked, "more statement"))
	}
	if _, err := fmt.Fprintln(std.out, summary); err != nil || counts["ERROR"] == 0 {
		return err
	}
	return errReported
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Notice implements engine.Client. What is only a notice, such as that IF EXISTS found nothing, is no finding.
func (c *checker) Notice(severity string, notice *pgerr.Error) {
	if severity == "WARNING" {
		c.add(severity, c.current, notice)
	}
}

// CopyIn implements engine.Client. A COPY is only planned, so nothing calls it.
func (c *checker) CopyIn(bool, int) (io.Reader, error) { return nil, errors.ErrUnsupported }

// CopyOut implements engine.Client.
func (c *checker) CopyOut(bool, int) (io.WriteCloser, error) { return nil, errors.ErrUnsupported }
