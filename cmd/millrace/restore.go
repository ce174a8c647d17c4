package main

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/engine"
)

func restoreCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "restore --data DIR FILE",
		Short: "Make a store, with its connectors paused, from a backup in a file or in - for standard input",
		Args:  cobra.ExactArgs(1),
	}
	data := command.Flags().String("data", "", "make the store in `DIR`, which must be empty or new")
	_ = command.MarkFlagRequired("data") // it has just been declared
	command.RunE = func(command *cobra.Command, args []string) error {
		in, name := std.in, "standard input"
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			in, name = file, args[0]
		}
		folder, err := filepath.Abs(*data)
		if err != nil {
			return err
		}
		restored, err := engine.Restore(command.Context(), *data, in)
		if err != nil {
			return fmt.Errorf("cannot restore %s: %w", name, err)
		}
		if restored.NeedsKey {
			fmt.Fprintf(std.err, "WARNING: the store has secrets, and their key is not in the backup\n"+
				"HINT: Copy the original's key file to %s.key, or give it to serve with --secret-key-file.\n", folder)
		}
		_, err = io.WriteString(std.out, resumeScript(restored))
		return err
	}
	return command
}

// resumeScript is for psql, starting in the default database.
func resumeScript(r engine.Restored) string {
	var script strings.Builder
	fmt.Fprintf(&script, "-- Restored epoch %d.\n", r.Epoch)
	if len(r.Resume) > 0 {
		script.WriteString("-- Connectors and schedules are paused. " +
			"Once the original has stopped, these resume those that ran:\n")
	}
	current := engine.DefaultDatabase
	for _, database := range slices.Sorted(maps.Keys(r.Resume)) {
		if database != current {
			fmt.Fprintf(&script, "\\connect %s\n", connectArgument(database))
		}
		current = database
		script.WriteString(strings.Join(r.Resume[database], ";\n") + ";\n")
	}
	return script.String()
}

// connectArgument spells an odd name as a URL, since no quoting keeps psql from acting on a line end or = in one.
func connectArgument(database string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(database), "+", "%20")
	if escaped == database && !strings.HasPrefix(database, "-") {
		return database
	}
	return "-reuse-previous=on postgresql:///" + escaped
}
