package kafka

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// position is a place in a sink's changes: after so many rows of an epoch. A replay gives the same rows in the same
// order, so it means the same however they are cut into batches and commits.
type position struct{ epoch, rows uint64 }

func (p position) before(q position) bool {
	return p.epoch < q.epoch || p.epoch == q.epoch && p.rows < q.rows
}

// rowsAfter returns how many of the n rows that follow start in its epoch come before p.
func (p position) rowsAfter(start position, n int) int {
	switch {
	case !start.before(p):
		return 0
	case start.epoch < p.epoch:
		return n
	}
	return int(min(p.rows-start.rows, uint64(n)))
}

func (p position) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, p.epoch), p.rows)
}

// parsePosition reads a sink's state, of which a new sink has none.
func parsePosition(state []byte) (position, error) {
	switch len(state) {
	case 0:
		return position{}, nil
	case 16:
		return position{binary.BigEndian.Uint64(state), binary.BigEndian.Uint64(state[8:])}, nil
	}
	return position{}, pgerr.New(pgerr.DataCorrupted, "the stored position of a Kafka sink is damaged")
}
