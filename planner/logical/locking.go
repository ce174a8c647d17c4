package logical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
)

// Locking is a SELECT with FOR UPDATE or the like. It is cut out of its statement, which scans the rows from Result
// once they are locked. As an operator it would lock a batch at a time, and could not start again if a row changed.
type Locking struct {
	// Candidates gives the columns of Result, and then all those of each table. Its order is still to be applied.
	Candidates Query
	Order      []SortKey
	// Limit and Offset may be nil.
	Limit, Offset *expr.Expr
	Tables        []LockedTable
	Result        *catalog.Object
}

// LockedTable says how the rows of one item of FROM are locked.
type LockedTable struct {
	Table    *catalog.Object
	Strength Strength
	// NoWait counts for more than SkipLocked.
	NoWait, SkipLocked bool
	// Columns are the positions of the table's columns among the candidates'.
	Columns []int
}

// Strength is that of a lock on a row. Zero is none.
type Strength int

// The strengths, from the weakest.
const (
	ForKeyShare Strength = iota + 1
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

func (s Strength) String() string {
	return [...]string{"", "FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE"}[s]
}

// AppendLockings adds to a list those that a query, which is not yet optimized, scans itself.
func AppendLockings(found []*Locking, q Query) []*Locking {
	note := func(n Node) {
		if scan, ok := n.(*Scan); ok && scan.Locking != nil && !slices.Contains(found, scan.Locking) {
			found = append(found, scan.Locking)
		}
	}
	WalkAll(q.Root, note)
	for _, subquery := range q.Subqueries {
		WalkAll(subquery.Root, note)
	}
	return found
}
