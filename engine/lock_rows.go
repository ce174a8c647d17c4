package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// spareCandidates is how many more rows than it needs SKIP LOCKED reads at first.
const spareCandidates = 15

var rowModes = map[logical.Strength]locks.Mode{
	logical.ForKeyShare:    locks.ForKeyShare,
	logical.ForShare:       locks.ForShare,
	logical.ForNoKeyUpdate: locks.ForNoKeyUpdate,
	logical.ForUpdate:      locks.ForUpdate,
}

// locking is the plan of a SELECT with FOR UPDATE or the like.
type locking struct {
	*logical.Locking
	candidates *physical.Node
	// window is the index of the parameter, after the statement's own, that limits the candidates.
	window int
	how    []txn.RowLock
	spare  int64
}

// lockings has the plan behind each relation of locked rows that a statement reads.
type lockings map[*catalog.Object]*locking

// planLockings follows the binding of the whole statement.
func (p *planning) planLockings() (all lockings) {
	// Planning one can add more to the list.
	for i := 0; i < len(p.locking) && !p.explains(); i++ {
		l := &locking{Locking: p.locking[i], window: len(p.Parameters) + i}
		l.candidates = p.planCandidates(l.Locking, &expr.Expr{Op: expr.Parameter, Type: types.Int8.Type(), Index: l.window})
		for _, t := range l.Tables {
			how := txn.RowLock{Table: t.Table, Mode: rowModes[t.Strength], Columns: t.Columns}
			if t.NoWait {
				how.Patience = txn.Refuse
			} else if t.SkipLocked {
				how.Patience, l.spare = txn.Skip, spareCandidates
			}
			l.how = append(l.how, how)
		}
		if all == nil {
			all = lockings{}
		}
		all[l.Result] = l
	}
	return all
}

// planCandidates applies the order and, if the SELECT has a LIMIT, the given one.
func (p *planning) planCandidates(l *logical.Locking, limit *expr.Expr) *physical.Node {
	q, sort := l.Candidates, &logical.Sort{Input: l.Candidates.Root, Keys: l.Order}
	if l.Limit != nil {
		sort.Limit = limit
	}
	if sort.Cuts() || len(sort.Keys) > 0 {
		q.Root = sort
	}
	return p.oneShot(q)
}

// showCandidates is for EXPLAIN. It hangs below each scan of locked rows the plan that finds them.
func (p *planning) showCandidates(root *physical.Node) {
	for _, l := range p.locking {
		var scans []*physical.Node
		root.Walk(func(n *physical.Node) {
			if scan, ok := n.Op.(*physical.Scan); ok && scan.Object == l.Result && n.Inputs == nil {
				scans = append(scans, n)
			}
		})
		if len(scans) > 0 {
			scans[0].Inputs = []*physical.Node{p.planCandidates(l, l.Limit)}
		}
	}
}

// readBy returns those that a plan reads, directly or not, each after any that it reads itself.
func (all lockings) readBy(root *physical.Node, found []*locking) []*locking {
	root.Walk(func(n *physical.Node) {
		if scan, ok := n.Op.(*physical.Scan); ok && all[scan.Object] != nil && !slices.Contains(found, all[scan.Object]) {
			found = append(all.readBy(all[scan.Object].candidates, found), all[scan.Object])
		}
	})
	return found
}

// lockRows locks the rows that a plan asks for, before it runs, and leaves the statement at an epoch in which they are
// as they now are.
func (x *execution) lockRows(root *physical.Node) error {
	due := x.lockings.readBy(root, nil)
	if len(due) == 0 {
		return nil
	}
	for _, l := range due {
		for _, t := range l.Tables {
			if err := x.mayWrite("SELECT " + t.Strength.String()); err != nil {
				return err
			}
			if err := x.block.LockTable(x.ctx, t.Table, locks.RowShare, txn.Wait); err != nil {
				return err
			}
		}
	}
	x.locked = map[*catalog.Object][]*batch.Batch{}
	for {
		err := x.advance(root)
		for i := 0; err == nil && i < len(due); i++ {
			x.locked[due[i].Result], err = x.lock(due[i])
		}
		if !errors.Is(err, txn.ErrOvertaken) {
			return err
		}
	}
}

// lock returns the rows of one SELECT. As in PostgreSQL, those that OFFSET passes over are locked too.
func (x *execution) lock(l *locking) ([]*batch.Batch, error) {
	if err := x.checkExistence(l.candidates); err != nil {
		return nil, err
	}
	limit, err := x.rowCount(l.Limit, math.MaxInt64, "LIMIT", pgerr.InvalidRowCountInLimit)
	if err != nil {
		return nil, err
	}
	offset, err := x.rowCount(l.Offset, 0, "OFFSET", pgerr.InvalidRowCountInOffset)
	if err != nil {
		return nil, err
	}
	wanted := saturatingSum(limit, offset)
	for window := saturatingSum(wanted, l.spare); ; window = saturatingSum(window, window) {
		candidates, err := x.candidates(l, window)
		if err != nil {
			return nil, err
		}
		if rows, err := x.block.LockRows(x.ctx, l.how, candidates, wanted); !errors.Is(err, txn.ErrTooFew) {
			return withoutFirst(offset, rows), err
		}
	}
}

func (x *execution) candidates(l *locking, window int64) (txn.Candidates, error) {
	x.env.Parameters[l.window] = batch.Of(window)
	var c txn.Candidates
	var count int64
	memory := x.memory.Hold()
	defer memory.Release()
	err := x.read(l.candidates, func(b *batch.Batch) error {
		for rows := range b.Unrolled {
			if err := memory.Add(rows.Bytes()); err != nil {
				return err
			}
			c.Rows, count = append(c.Rows, rows), count+int64(rows.Len())
		}
		return nil
	})
	c.Read, c.All = x.now.Epoch(), count < window
	return c, err
}

func (x *execution) rowCount(e *expr.Expr, absent int64, clause string, ifNegative pgerr.Code) (int64, error) {
	if e == nil {
		return absent, nil
	}
	v, err := expr.Scalar(x.env, e)
	if err != nil || v.IsNull(0) {
		return absent, err
	}
	if count := batch.Fixed[int64](v)[0]; count >= 0 {
		return count, nil
	}
	return 0, pgerr.New(ifNegative, "%s must not be negative", clause)
}

func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func withoutFirst(count int64, batches []*batch.Batch) []*batch.Batch {
	for len(batches) > 0 && int64(batches[0].Len()) <= count {
		count, batches = count-int64(batches[0].Len()), batches[1:]
	}
	if len(batches) > 0 && count > 0 {
		batches[0] = batches[0].Take(batch.AllRows(batches[0].Len())[count:])
	}
	return batches
}
