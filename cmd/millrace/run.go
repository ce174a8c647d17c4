package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/engine"
)

func runCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE...",
		Short: "Run SQL scripts with no server",
		Long: "Run SQL scripts and pipeline specs (*.json) with no server. Each source ends where its data ends now. " +
			"- is standard input.",
		Args: cobra.MinimumNArgs(1),
	}
	flags, r := command.Flags(), newRunner(std)
	logger := slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	s := &store{Options: engine.Options{Logger: logger, Bounded: true}}
	s.addFlags(flags)
	s.addClockFlag(flags)
	s.addKeyFlag(flags)
	flags.StringVar(&s.Dir, "data", "", "keep the store in `DIR`, so that another run resumes (default: temporary)")
	addFlag(flags, &r.format, parseFormat, "format", "table", "print rows as `FORMAT`: table, csv or json")
	allowRejects := flags.Bool("allow-rejects", false, "succeed even if records could not be decoded")
	flags.BoolVar(&s.KeepWindowsOpen, "keep-windows-open", false, "leave the last windows for a later run to close")
	vars := addVariablesFlag(flags)
	command.RunE = func(command *cobra.Command, files []string) error {
		scripts, err := r.load(command.Context(), files, vars)
		if err != nil {
			return err
		}
		return s.use(func(e *engine.Engine) error {
			err := r.run(command.Context(), e, scripts)
			if err == nil {
				err = r.finish(command.Context(), e)
			}
			if undecoded := printRejections(std.err, e.Rejections()); undecoded && !*allowRejects && err == nil {
				return errors.New("some records could not be decoded; --allow-rejects makes that no error")
			}
			return err
		})
	}
	return command
}

// printRejections reports whether any record was rejected because it could not be decoded.
func printRejections(w io.Writer, rejections []engine.RejectionCount) (undecoded bool) {
	for _, r := range rejections {
		fmt.Fprintf(w, "%s: %s rejected (%s)", r.Relation, countRows(r.Count), r.Reason)
		if r.Example != "" {
			fmt.Fprintf(w, ", such as %s", r.Example)
		}
		fmt.Fprintln(w)
		undecoded = undecoded || r.Reason == "decode"
	}
	return undecoded
}
