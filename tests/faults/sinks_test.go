package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace-db/millrace/tests/program"
)

type row struct{ K, V int }

// record is a line of either format.
type record struct {
	row
	Op            string
	Before, After *row
}

var errUnfounded = fmt.Errorf("%w: a change does not follow from those before", program.ErrMismatch)

// replay returns the rows that a sink's files lead to. It fails on a change that is repeated, or follows one that is lost.
func replay(folder string) (replica, error) {
	files, err := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	rows := replica{}
	for i := 0; i < len(files) && err == nil; i++ {
		err = rows.replay(files[i])
	}
	return rows, err
}

func (r replica) replay(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(data) {
		var change record
		if err := json.Unmarshal(line, &change); err != nil {
			return fmt.Errorf("%s: %w: %q", file, program.ErrMismatch, line)
		}
		if change.Op == "" {
			change.After = &change.row
		}
		if change.Before != nil && !r.apply(*change.Before, -1) || change.After != nil && !r.apply(*change.After, 1) {
			return fmt.Errorf("%s: %w: %s", file, errUnfounded, line)
		}
	}
	return nil
}

// replica is what a stream of changes has led to.
type replica map[row]bool

// apply inserts or retracts a row, and reports whether that was possible.
func (r replica) apply(change row, weight int) bool {
	if r[change] {
		delete(r, change)
		return weight == -1
	}
	r[change] = true
	return weight == 1
}

func (r replica) rows() (rows []string) {
	for change := range r {
		rows = append(rows, program.Row(change.K, change.V))
	}
	return rows
}
