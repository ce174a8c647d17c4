package kernel

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// CrowdedBytes is how much may be computed for a batch of several rows. Nothing tells beforehand that repeat, say, will
// make a gigabyte for each of them.
const CrowdedBytes = 256 << 20

// ErrCrowded is the failure of the rows that were given up for lack of room. Each may succeed if it is tried alone.
var ErrCrowded = pgerr.New(pgerr.ProgramLimitExceeded, "the values computed for a row take too much memory")

// ErrTooLong refuses a value of more than types.MaxValueBytes.
var ErrTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")

// MakeRoom is called before each row is appended to a column. Once, it grows the column for all that are to come. If
// the column is crowded, it fails the row and returns false.
func MakeRoom(column *batch.Builder, row, rows int, failures *Failures) bool {
	if len(column.Buffer()) > CrowdedBytes {
		failures.Add(row, ErrCrowded)
		return false
	}
	if row == sampledRows {
		growFor(column, rows-row)
	}
	return true
}

// sampledRows is how many results foretell the size of the rest, to which a little is added.
const (
	sampledRows      = 64
	maxForetoldBytes = 1 << 20
)

func growFor(column *batch.Builder, rows int) {
	if buffer := column.Buffer(); cap(buffer)-len(buffer) < len(buffer)*rows/sampledRows {
		column.Grow(min(len(buffer)*rows/(sampledRows*7/8), maxForetoldBytes))
	}
}

// CheckTotal refuses values that together would not fit in one.
func CheckTotal(values []types.Datum) error {
	total := 0
	for i := range values {
		total += len(values[i].Stored)
	}
	if total > types.MaxValueBytes {
		return ErrTooLong
	}
	return nil
}
