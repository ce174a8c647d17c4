package bind

import (
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The parser bounds what one text spells out. These bound what a statement grows to once its views, functions, stars
// and row comparisons are expanded, since every later stage takes time and memory in proportion, or worse.
const (
	maxQueries    = 10_000
	maxCTEs       = 1_000
	maxSubqueries = 1_000
	maxAggregates = 10_000
	maxJoined     = 1_000
	// maxJoinColumns is PostgreSQL's limit.
	maxJoinColumns = 32767
	// maxCarried counts a column once for each select list, join, window and grouping set that it passes through.
	maxCarried = 2_000_000
	maxNodes   = 2_000_000
	// maxExprDepth also keeps a stored plan within the 10,000 levels that encoding/json reads, at two for each node.
	maxExprDepth = 4_000
	// smallExpr is the size up to which an expression is measured anew, and is not counted towards maxNodes. So the
	// values of a long INSERT cost nothing here.
	smallExpr = 32
	// The text of a row value can double with each level, and its type with each row that holds it twice.
	maxRowDepth     = 20
	maxRowTypeBytes = 1 << 20
)

var (
	errTooManyQueries    = tooComplex("a statement can have at most %d queries", maxQueries)
	errTooManyCTEs       = tooComplex("a statement can have at most %d WITH queries", maxCTEs)
	errTooManySubqueries = tooComplex("a statement can have at most %d subqueries in expressions", maxSubqueries)
	errTooManyAggregates = tooComplex("a query can have at most %d aggregate calls", maxAggregates)
	errTooManyWindows    = tooComplex("a query can have at most %d window function calls", maxTargets)
	errTooManyJoined     = tooComplex("a query can join at most %d relations", maxJoined)
	errTooManyCarried    = tooComplex("the steps of a statement can have at most %d columns in all", maxCarried)
	errTooManyNodes      = tooComplex("the expressions of a statement can have at most %d terms", maxNodes)
	errExprTooDeep       = tooComplex("an expression can be nested at most %d deep", maxExprDepth)
	errRowTooDeep        = tooComplex("row values can be nested at most %d deep", maxRowDepth)

	errRowTypeTooLarge = pgerr.New(pgerr.TooManyColumns, "a row value has too many fields, counting those nested in it")
	errTooManyTargets  = pgerr.New(pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets)
	errTooManyValues   = pgerr.New(pgerr.TooManyColumns, "VALUES lists can have at most %d entries", maxTargets)
	errJoinTooWide     = pgerr.New(pgerr.ProgramLimitExceeded, "joins can have at most %d columns", maxJoinColumns)
)

func tooComplex(format string, limit int) *pgerr.Error {
	return pgerr.New(pgerr.StatementTooComplex, format, limit).
		Hintf("Views and functions count as if written out. Put a part of the statement in a materialized view or table.")
}

// complexity is how much of each limit a statement has used.
type complexity struct {
	queries, ctes, carried int
	// nodes sums the sizes of the finished outermost expressions, and inlined counts the terms of views and functions.
	nodes, inlined int
	// open counts the expressions being bound.
	open int
	// extents has the expressions that are not small. They share nodes, so to walk one could take exponential time.
	extents map[*expr.Expr]extent
}

// extent is the size of an expression as a tree.
type extent struct{ nodes, depth int }

func (c *complexity) measure(e *expr.Expr) extent {
	if len(e.Args) == 0 {
		return extent{1, 1}
	}
	x, known := c.extents[e]
	if known {
		return x
	}
	for _, arg := range e.Args {
		inner := c.measure(arg)
		x = extent{min(x.nodes+inner.nodes, maxNodes), max(x.depth, inner.depth)}
	}
	if x = (extent{x.nodes + 1, x.depth + 1}); x.nodes > smallExpr {
		if c.extents == nil {
			c.extents = map[*expr.Expr]extent{}
		}
		c.extents[e] = x
	}
	return x
}

// admit counts an expression that has just been bound.
func (c *complexity) admit(e *expr.Expr, inlined bool) error {
	x := c.measure(e)
	if inlined {
		c.inlined++
	}
	if c.open == 0 && x.nodes > smallExpr {
		c.nodes += x.nodes
	}
	switch {
	case x.depth > maxExprDepth:
		return errExprTooDeep
	case max(x.nodes, c.nodes, c.inlined) > maxNodes:
		return errTooManyNodes
	}
	return nil
}

// carry counts the columns of a step of the plan.
func (c *complexity) carry(columns int) error {
	if c.carried += columns; c.carried > maxCarried {
		return errTooManyCarried
	}
	return nil
}

// join counts a join, given the names of both its sides.
func (c *complexity) join(names scope) error {
	switch {
	case len(names.tables) > maxJoined:
		return errTooManyJoined
	case len(names.columns) > maxJoinColumns:
		return errJoinTooWide
	}
	return c.carry(len(names.columns))
}

// rowType returns the type of a row value with some fields.
func rowType(fields []types.Column) (types.Type, error) {
	bytes := 0
	for _, field := range fields {
		if bytes += field.Type.Fields.Bytes(); bytes > maxRowTypeBytes {
			return types.Type{}, errRowTypeTooLarge
		}
	}
	if rowDepth(fields) > maxRowDepth {
		return types.Type{}, errRowTooDeep
	}
	return types.RecordOf(fields), nil
}

func rowDepth(fields []types.Column) int {
	inner := 0
	for _, field := range fields {
		if field.Type.Fields.Known() {
			inner = max(inner, rowDepth(field.Type.Fields.Columns()))
		}
	}
	return inner + 1
}
