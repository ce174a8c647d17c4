package engine

import (
	"errors"

	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var _ system.Locker = sessionInfo{}

func (s *Session) advisory(lock system.AdvisoryLock) locks.Advisory {
	a := locks.Advisory{Database: s.database.ID, Key: lock.Key, Mode: locks.Exclusive}
	if lock.Shared {
		a.Mode = locks.Share
	}
	return a
}

func (s sessionInfo) LockAdvisory(lock system.AdvisoryLock, wait bool) (taken bool, _ error) {
	timeout := locks.NoWait
	if wait {
		timeout = s.settings.LockTimeout
	}
	err := s.engine.transactions.Locks().LockAdvisory(s.ctx, s.locks, s.advisory(lock), !lock.Transactional, timeout)
	if errors.Is(err, locks.ErrTaken) {
		return false, nil
	}
	return err == nil, err
}

func (s sessionInfo) UnlockAdvisory(lock system.AdvisoryLock) bool {
	if s.engine.transactions.Locks().Unlock(s.locks, s.advisory(lock)) {
		return true
	}
	mode := "ExclusiveLock"
	if lock.Shared {
		mode = "ShareLock"
	}
	s.warn(pgerr.New(pgerr.Warning, "you don't own a lock of type %s", mode))
	return false
}

func (s sessionInfo) UnlockAllAdvisory() { s.releaseAdvisory() }

// releaseAdvisory gives up the locks that outlast transactions.
func (s *Session) releaseAdvisory() { s.engine.transactions.Locks().UnlockAll(s.locks) }
