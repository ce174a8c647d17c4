package engine

// LockWaits lets a script see that a statement has begun to wait.
func (e *Engine) LockWaits() uint64 { return e.transactions.LockWaits() }
