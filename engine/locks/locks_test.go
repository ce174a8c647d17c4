package locks

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// scene runs in a bubble of fake time, where a test can tell a request that waits from one that is slow.
type scene struct {
	Manager
	t *testing.T
}

func play(t *testing.T, script func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{t: t}
		if script(s); len(s.held) > 0 {
			t.Errorf("%d locks are still held", len(s.held))
		}
	})
}

func (s *scene) ask(o *Owner, key string) <-chan error { return s.askUntil(s.t.Context(), o, key, 0) }

func (s *scene) askUntil(ctx context.Context, o *Owner, key string, timeout time.Duration) <-chan error {
	answer := make(chan error, 1)
	go func() { answer <- s.Lock(ctx, o, 1, []byte(key), ForUpdate, timeout) }()
	synctest.Wait()
	return answer
}

func (s *scene) answered(answer <-chan error, want error) {
	s.t.Helper()
	if synctest.Wait(); len(answer) == 0 {
		s.t.Fatalf("the request waits, want %v", want)
	}
	if err := <-answer; !errors.Is(err, want) {
		s.t.Fatalf("got %v, want %v", err, want)
	}
}

func (s *scene) waiting(answers ...<-chan error) {
	s.t.Helper()
	synctest.Wait()
	for _, answer := range answers {
		if len(answer) > 0 {
			s.t.Fatalf("got %v, want the request to wait", <-answer)
		}
	}
}

func TestOnlyAnotherOwnerOfTheSameKeyWaits(t *testing.T) {
	play(t, func(s *scene) {
		var a, b Owner
		s.answered(s.ask(&a, "x"), nil)
		s.answered(s.ask(&a, "x"), nil)
		s.answered(s.ask(&b, "y"), nil)
		if err := s.Lock(s.t.Context(), &b, 2, []byte("x"), ForUpdate, time.Second); err != nil {
			s.t.Errorf("the same key of another table: %v", err)
		}
		s.Release(&a)
		s.Release(&b)
	})
}

func TestWaitersAreServedInTurn(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c Owner
		s.answered(s.ask(&a, "x"), nil)
		second, third := s.ask(&b, "x"), s.ask(&c, "x")
		s.waiting(second, third)
		s.Release(&a)
		// The old holder cannot take the lock back before the others have had it.
		fourth := s.ask(&a, "x")
		s.answered(second, nil)
		s.waiting(third, fourth)
		s.Release(&b)
		s.answered(third, nil)
		s.waiting(fourth)
		s.Release(&c)
		s.answered(fourth, nil)
		s.Release(&a)
	})
}

func TestDeadlockOfThreeFailsTheLastToAsk(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c Owner
		s.answered(s.ask(&a, "x"), nil)
		s.answered(s.ask(&b, "y"), nil)
		s.answered(s.ask(&c, "z"), nil)
		first, second := s.ask(&a, "y"), s.ask(&b, "z")
		s.answered(s.ask(&c, "x"), errDeadlock)
		s.waiting(first, second)
		s.Release(&c)
		s.answered(second, nil)
		s.waiting(first)
		s.Release(&b)
		s.answered(first, nil)
		s.Release(&a)
	})
}

func TestTimeoutLeavesTheQueue(t *testing.T) {
	play(t, func(s *scene) {
		var a, b, c Owner
		s.answered(s.ask(&a, "x"), nil)
		impatient, patient := s.askUntil(s.t.Context(), &b, "x", time.Second), s.ask(&c, "x")
		time.Sleep(time.Second - time.Nanosecond)
		s.waiting(impatient)
		time.Sleep(time.Nanosecond)
		s.answered(impatient, errTimeout)
		s.Release(&a)
		s.answered(patient, nil)
		s.Release(&c)
	})
}

func TestCancelledWaitClosesNoCycle(t *testing.T) {
	play(t, func(s *scene) {
		var a, b Owner
		s.answered(s.ask(&a, "x"), nil)
		s.answered(s.ask(&b, "y"), nil)
		ctx, cancel := context.WithCancelCause(s.t.Context())
		cancelled, cause := s.askUntil(ctx, &b, "x", 0), errors.New("the user asked")
		cancel(cause)
		s.answered(cancelled, cause)
		crossing := s.ask(&a, "y")
		s.waiting(crossing)
		s.Release(&b)
		s.answered(crossing, nil)
		s.Release(&a)
	})
}

// Whichever of the two the waiter notices, its Release must free the lock.
func TestCancelThatMeetsTheGrantLeaksNothing(t *testing.T) {
	play(t, func(s *scene) {
		for range 100 {
			var a, b Owner
			s.answered(s.ask(&a, "x"), nil)
			ctx, cancel := context.WithCancel(s.t.Context())
			answer := s.askUntil(ctx, &b, "x", 0)
			cancel()
			s.Release(&a)
			if err := <-answer; err != nil && !errors.Is(err, context.Canceled) {
				s.t.Fatal(err)
			}
			s.Release(&b)
		}
	})
}
