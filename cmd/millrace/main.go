// Command millrace runs the Millrace database, as a server or over scripts. docs/cli.md is its manual.
//
// Results go to standard output and everything else to standard error.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// A panic that is contained is logged there.
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	// A closed pipe must be an error like any other, so that the store is still closed and cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, restoreSignals := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	// The first signal asks for an orderly end, and a second one kills.
	context.AfterFunc(ctx, restoreSignals)
	os.Exit(execute(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr}))
}

// streams is standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// execute runs a command line and returns the exit code.
func execute(ctx context.Context, args []string, std streams) int {
	// Whatever fails before the flags have been accepted is wrong usage.
	accepted := false
	root := &cobra.Command{
		Use:           "millrace",
		Short:         "Millrace keeps the results of SQL queries fresh as data streams in.",
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := readEnvironment(command.Flags())
			if err == nil {
				err = command.ValidateRequiredFlags()
			}
			accepted = err == nil
			return err
		},
	}
	root.AddCommand(
		serveCommand(std), runCommand(std), checkCommand(std), testCommand(std), planCommand(std), applyCommand(std),
		dumpCommand(std), backupCommand(std), restoreCommand(std), demoCommand(std), versionCommand(std),
	)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetArgs(args)
	root.SetOut(std.out)
	root.SetErr(std.err)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if !accepted {
		fmt.Fprintf(std.err, "millrace: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return exitUsage
	}
	if _, located := errors.AsType[*diagnostic](err); located {
		fmt.Fprintln(std.err, err)
	} else if !errors.Is(err, errReported) {
		fmt.Fprintln(std.err, "millrace:", explain(err))
	}
	return exitFailed
}
