package mysqlcdc

import (
	"errors"
	"testing"
)

func TestSteadyPosition(t *testing.T) {
	ours, theirs := position{"binlog.000001", 100}, position{"binlog.000001", 200}
	disturbed := func(isTheirs func(answer int) bool) (position, error) {
		answer := 0
		return steady(func() (position, error) {
			if answer++; isTheirs(answer) {
				return theirs, nil
			}
			return ours, nil
		})
	}
	for first := range 12 {
		if at, err := disturbed(func(n int) bool { return n >= first && n < first+3 }); at != ours || err != nil {
			t.Errorf("with three answers of another session's from number %d: %v, %v", first, at, err)
		}
	}
	if _, err := disturbed(func(n int) bool { return n%2 == 0 }); !errors.Is(err, errUnsettled) {
		t.Errorf("with no two alike: %v", err)
	}
}
