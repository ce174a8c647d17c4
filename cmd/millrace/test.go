package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/cmd/millrace/project"
	"github.com/millrace-db/millrace/cmd/millrace/slt"
	"github.com/millrace-db/millrace/engine"
)

func testCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run sqllogictest files",
		Long: "Run sqllogictest files, or those in folders, each on a fresh store with a manual clock.\n" +
			"Sources become tables to fill with INSERT, and sinks become views to query.",
		Args: cobra.MinimumNArgs(1),
	}
	flags, s := command.Flags(), &store{Options: engine.Options{Bounded: true}}
	s.addFlags(flags)
	options := slt.Options{Vars: addVariablesFlag(flags)}
	flags.BoolVar(&options.Rewrite, "rewrite", false, "write the actual results into the files")
	addFlag(flags, &options.Timeout, parseTimeout, "timeout", "1m", "fail a statement that takes longer than `DURATION`")
	report := flags.String("junit", "", "also write the results as JUnit XML to `FILE`")
	command.RunE = func(command *cobra.Command, paths []string) error {
		files, err := findTests(paths)
		if err != nil {
			return err
		}
		if *report != "" {
			if err := os.MkdirAll(filepath.Dir(*report), 0o777); err != nil {
				return err
			}
		}
		outcomes, err := runTests(command.Context(), s, files, options, std.out)
		if *report != "" {
			if err := writeReport(*report, outcomes); err != nil {
				return err
			}
		}
		return err
	}
	return command
}

func parseTimeout(text string) (time.Duration, error) {
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return 0, errors.New("use a duration such as 30s or 5m")
	}
	return limit, nil
}

// findTests puts the test files under each folder in its place, so that a wrong name is found before anything has run.
func findTests(paths []string) (files []string, _ error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		found := []string{path}
		if err == nil && info.IsDir() {
			found, err = project.Find(path, slt.Extensions...)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// runTests runs each file on a store of its own, and prints how it did.
func runTests(
	ctx context.Context, s *store, files []string, options slt.Options, out io.Writer,
) (outcomes []slt.Outcome, _ error) {
	failed := 0
	for _, file := range files {
		var outcome slt.Outcome
		s.Clock = slt.NewClock()
		err := s.use(func(e *engine.Engine) error {
			outcome = slt.Run(ctx, e, file, options)
			return nil
		})
		if err != nil {
			return outcomes, err
		}
		if outcomes = append(outcomes, outcome); outcome.Failures != nil {
			failed++
		}
		if _, err := io.WriteString(out, describeOutcome(outcome)); err != nil {
			return outcomes, err
		}
		if ctx.Err() != nil {
			return outcomes, context.Cause(ctx)
		}
	}
	_, err := fmt.Fprintf(out, "%s passed, %d failed\n", plural(len(files)-failed, "file"), failed)
	if err == nil && failed > 0 {
		err = errReported
	}
	return outcomes, err
}

func writeReport(path string, outcomes []slt.Outcome) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(slt.WriteJUnit(file, outcomes), file.Close())
}

func describeOutcome(o slt.Outcome) string {
	var text strings.Builder
	for _, failure := range o.Failures {
		for _, line := range failure.Lines() {
			fmt.Fprintln(&text, display(line).text)
		}
	}
	verdict, counts := "ok  ", fmt.Sprint(o.Passed, " passed")
	if o.Rewritten > 0 {
		counts += fmt.Sprint(", ", o.Rewritten, " rewritten")
	}
	if o.Failures != nil {
		verdict, counts = "FAIL", counts+fmt.Sprint(", ", len(o.Failures), " failed")
	}
	fmt.Fprintf(&text, "%s %s: %s\n", verdict, o.Path, counts)
	return text.String()
}
