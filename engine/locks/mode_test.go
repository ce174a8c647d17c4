package locks

import (
	"testing"
	"testing/synctest"
)

func (s *scene) askTable(o *Owner, table uint64, mode Mode) <-chan error {
	answer := make(chan error, 1)
	go func() { answer <- s.LockTable(s.t.Context(), o, table, mode, 0) }()
	synctest.Wait()
	return answer
}

func TestConflictsAreMutual(t *testing.T) {
	for a := AccessShare; a <= AccessExclusive; a++ {
		for b := AccessShare; b < a; b++ {
			if a.set().conflictWith(b) != b.set().conflictWith(a) {
				t.Errorf("modes %d and %d disagree", a, b)
			}
		}
	}
}

func TestSharersQueueBehindAWaiter(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c, d Owner
		s.answered(s.askTable(&a, 1, Share), nil)
		exclusive, first, second := s.askTable(&b, 1, Exclusive), s.askTable(&c, 1, Share), s.askTable(&d, 1, Share)
		s.waiting(exclusive, first, second)
		s.answered(s.askTable(&a, 1, Exclusive), nil)
		s.Release(&a)
		s.answered(exclusive, nil)
		s.waiting(first, second)
		s.Release(&b)
		s.answered(first, nil)
		s.answered(second, nil)
		upgrade := s.askTable(&c, 1, Exclusive)
		s.answered(s.askTable(&d, 1, Exclusive), errDeadlock)
		s.Release(&d)
		s.answered(upgrade, nil)
		s.Release(&c)
	})
}

func TestCycleThroughAQueueIsNoDeadlock(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c Owner
		s.answered(s.askTable(&a, 1, Share), nil)
		s.answered(s.askTable(&c, 2, Exclusive), nil)
		exclusive, queued := s.askTable(&b, 1, Exclusive), s.askTable(&c, 1, Share)
		s.waiting(exclusive, queued)
		closing := s.askTable(&a, 2, Share)
		s.answered(queued, nil)
		s.Release(&c)
		s.answered(closing, nil)
		s.Release(&a)
		s.answered(exclusive, nil)
		s.Release(&b)
	})
}
