package sequences

import (
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const limitExceeded pgerr.Code = "2200H"

// Position is where a sequence stands. Its JSON is a stored format.
type Position struct {
	Last int64 `json:"last"`
	// Called says that Last has been handed out. Otherwise it is the next value.
	Called bool `json:"called"`
}

func (p Position) encode() string { return fmt.Sprintf(`{"last":%d,"called":%t}`, p.Last, p.Called) }

func (p Position) next(sequence *catalog.Object) (int64, error) {
	s := sequence.Sequencing
	again, end, limit := s.Min, s.Max, "maximum"
	if s.Increment < 0 {
		again, end, limit = s.Max, s.Min, "minimum"
	}
	switch {
	case !p.Called:
		return p.Last, nil
	case stepsLeft(s, p.Last) > 0:
		return p.Last + s.Increment, nil
	case s.Cycle:
		return again, nil
	}
	return 0, pgerr.New(limitExceeded, "nextval: reached %s value of sequence %q (%d)", limit, sequence.Name, end)
}

// stepsLeft counts the values that follow one before the sequence ends. The distance may not fit a signed number.
func stepsLeft(s *catalog.Sequencing, from int64) uint64 {
	switch {
	case s.Increment > 0 && from < s.Max:
		return uint64(s.Max-from) / uint64(s.Increment)
	case s.Increment < 0 && from > s.Min:
		return uint64(from-s.Min) / uint64(-s.Increment)
	}
	return 0
}
