package source

import "sync"

// syncRequests carries Sync's tokens to the scheduler without ever making the caller wait.
type syncRequests struct {
	// arrived holds a signal after each request, to end the scheduler's sleep.
	arrived chan struct{}

	mu       sync.Mutex
	greatest uint64
}

func newSyncRequests() *syncRequests { return &syncRequests{arrived: make(chan struct{}, 1)} }

func (s *syncRequests) request(token uint64) {
	s.mu.Lock()
	s.greatest = max(s.greatest, token)
	s.mu.Unlock()
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

// after returns the greatest token requested, or 0 if that is not above the one answered.
func (s *syncRequests) after(answered uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.greatest > answered {
		return s.greatest
	}
	return 0
}
