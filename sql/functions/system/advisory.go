package system

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// AdvisoryLock is a lock whose meaning is up to the application.
type AdvisoryLock struct {
	// Key is the bytes of the arguments. A bigint never has the same as two integers.
	Key    string
	Shared bool
	// Transactional says that the end of the transaction releases it, and nothing else does.
	Transactional bool
}

// Locker is a kernel.Session that can hold advisory locks.
type Locker interface {
	LockAdvisory(lock AdvisoryLock, wait bool) (taken bool, _ error)
	UnlockAdvisory(AdvisoryLock) (wasHeld bool)
	UnlockAllAdvisory()
}

// IsAdvisory reports whether a function takes or releases advisory locks.
func IsAdvisory(name string) bool {
	return slices.ContainsFunc(AdvisoryFuncs, func(f kernel.Func) bool { return f.Name == name })
}

// AdvisoryFuncs lists the functions on advisory locks.
var AdvisoryFuncs = []kernel.Func{
	advisory("pg_advisory_lock", AdvisoryLock{}, await,
		"Waits for an exclusive lock, which the session keeps until it has unlocked it as often. Returns empty text.",
		"pg_advisory_lock(1) = '' AND pg_advisory_unlock(1)"),
	advisory("pg_advisory_lock_shared", AdvisoryLock{Shared: true}, await,
		"Like pg_advisory_lock, for a lock that others may share.",
		"pg_advisory_lock_shared(1) = '' AND pg_advisory_unlock_shared(1)"),
	advisory("pg_advisory_xact_lock", AdvisoryLock{Transactional: true}, await,
		"Waits for an exclusive lock, which lasts until the transaction ends. Returns empty text.",
		"pg_advisory_xact_lock(1) = ''"),
	advisory("pg_advisory_xact_lock_shared", AdvisoryLock{Shared: true, Transactional: true}, await,
		"Like pg_advisory_xact_lock, for a lock that others may share.",
		"pg_advisory_xact_lock_shared(1, 2) = ''"),
	advisory("pg_try_advisory_lock", AdvisoryLock{}, try,
		"Like pg_advisory_lock, but returns false instead of waiting.",
		"pg_try_advisory_lock(1) AND pg_advisory_unlock(1)"),
	advisory("pg_try_advisory_lock_shared", AdvisoryLock{Shared: true}, try,
		"Like pg_advisory_lock_shared, but returns false instead of waiting.",
		"pg_try_advisory_lock_shared(1) AND pg_advisory_unlock_shared(1)"),
	advisory("pg_try_advisory_xact_lock", AdvisoryLock{Transactional: true}, try,
		"Like pg_advisory_xact_lock, but returns false instead of waiting.",
		"pg_try_advisory_xact_lock(1)"),
	advisory("pg_try_advisory_xact_lock_shared", AdvisoryLock{Shared: true, Transactional: true}, try,
		"Like pg_advisory_xact_lock_shared, but returns false instead of waiting.",
		"pg_try_advisory_xact_lock_shared(1, 2)"),
	advisory("pg_advisory_unlock", AdvisoryLock{}, unlock,
		"Undoes one pg_advisory_lock. If there was none, it warns and returns false.",
		"pg_try_advisory_lock(1, 2) AND pg_advisory_unlock(1, 2)"),
	advisory("pg_advisory_unlock_shared", AdvisoryLock{Shared: true}, unlock,
		"Undoes one pg_advisory_lock_shared. If there was none, it warns and returns false.",
		"pg_try_advisory_lock_shared(1, 2) AND pg_advisory_unlock_shared(1, 2)"),
	{
		Name: "pg_advisory_unlock_all", Volatility: kernel.Volatile,
		Doc:      "Releases the session's advisory locks, but not its transaction's. Returns empty text.",
		Examples: []kernel.Example{{SQL: "pg_advisory_unlock_all() = ''", Result: "t"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Nullary(func() (string, error) { return "", unlockAll(call.Session) })
		})},
	},
}

func await(l Locker, lock AdvisoryLock) (string, error) {
	_, err := l.LockAdvisory(lock, true)
	return "", err
}

func try(l Locker, lock AdvisoryLock) (bool, error) { return l.LockAdvisory(lock, false) }

func unlock(l Locker, lock AdvisoryLock) (bool, error) { return l.UnlockAdvisory(lock), nil }

func unlockAll(s kernel.Session) error {
	l, err := lockerOf(s)
	if err == nil {
		l.UnlockAllAdvisory()
	}
	return err
}

func lockerOf(s kernel.Session) (Locker, error) {
	if l, ok := s.(Locker); ok {
		return l, nil
	}
	return nil, pgerr.Unsupported("an advisory lock outside a session")
}

// advisory declares a function of either form of key. Its example is true.
func advisory[R bool | string](
	name string, kind AdvisoryLock, act func(Locker, AdvisoryLock) (R, error), doc, example string,
) kernel.Func {
	// A kernel goes on after a row fails, but no lock may be awaited or taken after that.
	body := func(call kernel.Call) func(form byte, key uint64) (R, error) {
		locker, err := lockerOf(call.Session)
		return func(form byte, key uint64) (result R, _ error) {
			if err == nil {
				lock := kind
				lock.Key = string(binary.BigEndian.AppendUint64([]byte{form}, key))
				result, err = act(locker, lock)
			}
			return result, err
		}
	}
	return kernel.Func{
		Name: name, Volatility: kernel.Volatile, Doc: doc, Examples: []kernel.Example{{SQL: example, Result: "t"}},
		Overloads: []kernel.Overload{
			kernel.PerCall(func(call kernel.Call) kernel.Overload {
				run := body(call)
				return kernel.Strict1(func(key int64) (R, error) { return run(1, uint64(key)) })
			}),
			kernel.PerCall(func(call kernel.Call) kernel.Overload {
				run := body(call)
				return kernel.Strict2(func(high, low int32) (R, error) { return run(2, uint64(high)<<32|uint64(uint32(low))) })
			}),
		},
	}
}
