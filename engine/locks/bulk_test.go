package locks

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
)

var errNotAllNew = errors.New("some key was held already")

// askAll locks the keys that are the numbers in [from, from + bulkKeys).
func (s *scene) askAll(o *Owner, from int) <-chan error {
	var keys [][]byte
	for i := range bulkKeys {
		keys = append(keys, []byte(strconv.Itoa(from+i)))
	}
	answer := make(chan error, 1)
	go func() {
		allNew, err := s.LockAll(s.t.Context(), o, 1, slices.All(keys), len(keys), ForNoKeyUpdate, 0)
		if err == nil && !allNew {
			err = errNotAllNew
		}
		answer <- err
	}()
	synctest.Wait()
	return answer
}

func TestKeysInBulkAreLockedLikeOthers(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c Owner
		s.answered(s.askAll(&a, 0), nil)
		s.answered(s.ask(&b, "x"), nil)
		single := s.ask(&b, "100")
		overlapping := s.askAll(&c, 100)
		s.waiting(single, overlapping)
		s.answered(s.ask(&a, "x"), errDeadlock)
		s.Release(&a)
		s.answered(single, nil)
		s.waiting(overlapping)
		s.Release(&b)
		s.answered(overlapping, nil)
		late := s.ask(&a, "300")
		s.waiting(late)
		s.Release(&c)
		s.answered(late, nil)
		if s.Release(&a); len(s.bulks) > 0 {
			s.t.Error("a bulk is still held")
		}
	})
}

func TestLockAllTellsOfKeysHeldAlready(t *testing.T) {
	play(t, func(s *scene) {
		var a Owner
		s.answered(s.ask(&a, "5"), nil)
		s.answered(s.askAll(&a, 0), errNotAllNew)
		s.answered(s.askAll(&a, bulkKeys), nil)
		s.answered(s.askAll(&a, 2*bulkKeys-1), errNotAllNew)
		s.Release(&a)
	})
}

func TestReleaseSinceCutsABulkShort(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c Owner
		s.answered(s.askAll(&a, 0), nil)
		mark := a.Mark()
		s.answered(s.askAll(&a, bulkKeys), nil)
		early, late := s.ask(&b, "5"), s.ask(&c, "300")
		s.ReleaseSince(&a, mark)
		s.answered(late, nil)
		s.answered(s.ask(&c, "301"), nil)
		s.waiting(early)
		s.Release(&a)
		s.answered(early, nil)
		s.Release(&b)
		s.Release(&c)
	})
}
