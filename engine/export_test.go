package engine

// LockWaits lets a script see that a statement has begun to wait.
func (e *Engine) LockWaits() uint64 { return e.transactions.LockWaits() }

// QueryMemory returns how many bytes one-shot queries have drawn from their budget.
func (e *Engine) QueryMemory() int64 { return e.queryMemory.Used() }
