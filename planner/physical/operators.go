package physical

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// Operator is the settings of one kind of node. The names of the types and their JSON are a stored format.
type Operator interface {
	describe(n *Node, c *catalog.Catalog) (settings, state string)
}

var storedOperators = []Operator{
	&Scan{}, &Writes{}, &Values{}, &Filter{}, &Project{}, &Union{}, &Exchange{}, &Join{}, &Aggregate{}, &TopN{},
	&Store{}, &Log{}, &Discard{},
}

// Scan gives the chosen columns of a relation: its rows and then, in a view, its changes.
type Scan struct {
	Relation catalog.ID `json:"relation"`
	Columns  []int      `json:"columns"`
	// Object and Access belong to one-shot plans.
	Object *catalog.Object `json:"-"`
	Access `json:"-"`
}

// KeyRange narrows a scan by the relation's stored order. It may let through more rows than the query
// wants, so the conditions that it came from stay in the plan.
type KeyRange struct {
	// Equal gives the allowed values for each leading key column. Only the last may have several.
	Equal [][]*expr.Expr
	// Low and High bound the next key column, inclusively. Either may be nil.
	Low, High *expr.Expr
}

// Writes gives what transactions commit to the table whose plan this is.
type Writes struct{}

// Values gives fixed rows, once.
type Values struct {
	Rows [][]*expr.Expr `json:"rows"`
}

// Filter gives the chosen columns of the rows that meet every condition.
type Filter struct {
	Conditions []*expr.Expr `json:"conditions"`
	Columns    []int        `json:"columns"`
}

// Project gives a column for each expression.
type Project struct {
	Exprs []*expr.Expr `json:"exprs"`
}

// Union passes on the rows of all its inputs.
type Union struct{}

// Exchange sends each row to the worker that owns its key's partition. It ends a fragment.
type Exchange struct {
	Key []int `json:"key"`
}

// Join gives the carried columns of each pair of rows with equal keys, the left ones first.
type Join struct {
	Sides [2]JoinSide `json:"sides"`
}

// JoinSide is an input of a Join. Its state is in the node's slot plus its index.
type JoinSide struct {
	Key        []int `json:"key"`
	Carry      []int `json:"carry"`
	AppendOnly bool  `json:"append_only,omitempty"`
}

// Aggregate gives the key and the results of the calls for each group. Its first slot holds the groups,
// and its second the values that DISTINCT, min and max must remember.
type Aggregate struct {
	Phase      Phase  `json:"phase"`
	Key        []int  `json:"key"`
	Calls      []Call `json:"calls"`
	AppendOnly bool   `json:"append_only,omitempty"`
}

// Phase says which part of an aggregation a node does.
type Phase string

const (
	// Whole goes from rows to results.
	Whole Phase = "whole"
	// Partial goes from rows to the key and one opaque state for each group of a step.
	Partial Phase = "partial"
	// Final goes from those to results.
	Final Phase = "final"
)

// Call is an aggregate function over columns of the input.
type Call struct {
	Func     string `json:"func"`
	Args     []int  `json:"args,omitempty"`
	Filter   *int   `json:"filter,omitempty"`
	Distinct bool   `json:"distinct,omitempty"`
}

// Ordering is ORDER BY over columns of the input.
type Ordering struct {
	Key    []int         `json:"key"`
	Orders []batch.Order `json:"orders"`
}

// Sort is the ORDER BY, LIMIT and OFFSET of a one-shot query. The last two may be nil.
type Sort struct {
	Ordering
	Limit, Offset *expr.Expr
	// Presorted counts the leading keys by which the input is in order already.
	Presorted int
}

// TopN keeps the rows of a view that LIMIT and OFFSET pick. Either may be nil.
type TopN struct {
	Ordering
	Limit      *expr.Expr `json:"limit,omitempty"`
	Offset     *expr.Expr `json:"offset,omitempty"`
	AppendOnly bool       `json:"append_only,omitempty"`
}

// Store keeps the rows of a table or view, and passes its changes to those that read it.
type Store struct {
	Layout catalog.Layout `json:"layout"`
}

// Log keeps each epoch's net changes until a sink has delivered them.
type Log struct {
	// Key brings the changes to one key together.
	Key        []int `json:"key,omitempty"`
	AppendOnly bool  `json:"append_only,omitempty"`
	// SkipSnapshot leaves out the rows that existed when the sink was created.
	SkipSnapshot bool `json:"skip_snapshot,omitempty"`
}

// Discard ends the plan of a sink that delivers nothing.
type Discard struct{}
