package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/storage"
)

func backupCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "backup --url URL FILE",
		Short: "Copy one epoch of a running server, with all its databases, to a file or to - for standard output",
		Args:  cobra.ExactArgs(1),
	}
	url := addURLFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var taken backup
		take := func(out io.Writer) error { return taken.take(command.Context(), *url, out) }
		report := std.out
		if args[0] == "-" {
			report, err = std.err, take(std.out)
		} else {
			err = replaceFile(args[0], take)
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(report, "Backed up epoch %d (%s).\n", taken.epoch, humanize.Bytes(taken.size))
		return err
	}
	return command
}

// backup is what has been received of one.
type backup struct{ epoch, size uint64 }

// Write counts bytes.
func (b *backup) Write(data []byte) (int, error) {
	b.size += uint64(len(data))
	return len(data), nil
}

// take checks the backup as it arrives, so that success means that it can be restored.
func (b *backup) take(ctx context.Context, url string, out io.Writer) error {
	conn, err := connect(ctx, url, func(*pgconn.Notice) {})
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "SET statement_timeout = 0"); err != nil {
		return err
	}
	received, receiving := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		_, err := conn.PgConn().CopyTo(ctx, receiving, "BACKUP TO STDOUT")
		receiving.Close()
		copied <- err
	}()
	b.epoch, err = storage.CheckBackup(io.TeeReader(received, io.MultiWriter(out, b)))
	received.CloseWithError(err)
	// If the server failed, that is why the backup is cut short.
	if cause := <-copied; cause != nil {
		return cause
	}
	return err
}

// replaceFile gives a file its contents only once they are whole and durable. Its owner alone can read it.
func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file; give a file's name, or - for standard output", path)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	draft, err := os.CreateTemp(folder.Name(), "."+filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	if err = write(draft); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return folder.Sync()
}
