package physical

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Operator is the settings of one kind of node. The names of the types and their JSON are a stored format.
type Operator interface {
	describe(n *Node, c *catalog.Catalog) (settings, state string)
}

var storedOperators = []Operator{
	&Scan{}, &Writes{}, &Values{}, &Filter{}, &Project{}, &Union{}, &Exchange{}, &Join{}, &Aggregate{}, &TopN{},
	&Share{}, &Expand{}, &Window{}, &Store{}, &Log{}, &Discard{},
	&Hop{}, &Session{}, &SessionAggregate{}, &CountWindow{}, &Gate{}, &Asof{}, &Exports{}, &Negate{}, &Remote{},
}

// Scan gives the chosen columns of a relation: its rows and then, in a view, its changes.
type Scan struct {
	Relation catalog.ID `json:"relation"`
	Columns  []int      `json:"columns"`
	// First has a new view read all that the relation holds before any of its other inputs.
	First bool `json:"first,omitempty"`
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

// Writes gives what transactions commit to the table whose plan this is, or what comes back to a Remote.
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

// Negate retracts what its input inserts, and the other way round.
type Negate struct{}

// Exchange sends each row to the worker that owns its key's partition. It ends a fragment.
type Exchange struct {
	Key []int `json:"key"`
}

// Share gives its input's rows to each of the several nodes that read it. It ends a fragment.
type Share struct{}

// Join matches rows with equal keys. Conditions and Columns refer to the carried columns of a pair, the
// left ones first, which for a mark join are followed by its flag.
type Join struct {
	Kind  logical.JoinKind `json:"kind,omitempty"`
	Sides [2]JoinSide      `json:"sides"`
	// NullSafe says, for each key, whether NULL matches NULL.
	NullSafe   []bool       `json:"null_safe,omitempty"`
	Conditions []*expr.Expr `json:"conditions,omitempty"`
	Columns    []int        `json:"columns"`
	// Lookup matches a left row with the right side as it is at the end of the step, and then forgets the row.
	Lookup bool `json:"lookup,omitempty"`
}

// JoinSide is an input of a Join. Its state is in the node's slot plus its index.
type JoinSide struct {
	Key        []int `json:"key"`
	Carry      []int `json:"carry"`
	AppendOnly bool  `json:"append_only,omitempty"`
}

// Tracks reports whether what a side's rows give depends on whether they match anything.
func (op *Join) Tracks(side int) bool {
	return op.Kind == logical.Full || op.Kind != logical.Inner && side == 0
}

// Carried returns the columns that the node's Conditions and Columns refer to, but for the flag.
func (op *Join) Carried(n *Node) (sides [2][]types.Column) {
	for i, side := range op.Sides {
		for _, position := range side.Carry {
			sides[i] = append(sides[i], n.Inputs[i].Columns[position])
		}
	}
	return sides
}

// Expand gives the carried columns of each row, then those of its calls' rows, and then their number.
type Expand struct {
	Carry      []int     `json:"carry"`
	Calls      []SetCall `json:"calls"`
	Ordinality bool      `json:"ordinality,omitempty"`
}

// SetCall is a set-returning function over columns of the input.
type SetCall struct {
	Func string `json:"func"`
	Args []int  `json:"args"`
}

// Recursive gives the rows of its first input, and then of its second for as long as that gives any. It
// belongs to one-shot plans, as does Working, through which the second reads the rows given last.
type Recursive struct {
	Table    int
	Distinct bool
}

// Working is the leaf that reads from the Recursive with the same Table.
type Working struct{ Table int }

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

// TopN keeps the rows of each partition that LIMIT and OFFSET pick. Either may be nil.
type TopN struct {
	Partition []int `json:"partition,omitempty"`
	WithTies  bool  `json:"with_ties,omitempty"`
	Ordering
	Limit      *expr.Expr `json:"limit,omitempty"`
	Offset     *expr.Expr `json:"offset,omitempty"`
	AppendOnly bool       `json:"append_only,omitempty"`
	// Bundled keeps a partition's rows in one stored value, which takes append-only input and a small constant quota.
	// Such a node can be Numbered, and then adds a column with each row's place, from 1.
	Bundled  bool `json:"bundled,omitempty"`
	Numbered bool `json:"numbered,omitempty"`
}

// Store keeps the rows of a table or view, and passes its changes to those that read it. Its node has a frontier if
// the relation has a retention.
type Store struct {
	Layout catalog.Layout `json:"layout"`
	// Marked lists the columns for which it stores marks.
	Marked []int `json:"marked,omitempty"`
	// Upserts has each row replace the one with its key. If the input has one more column, that says to delete it.
	Upserts bool `json:"upserts,omitempty"`
}

// Log keeps each epoch's net changes until a sink has delivered them.
type Log struct {
	// Key brings the changes to one key together.
	Key        []int `json:"key,omitempty"`
	AppendOnly bool  `json:"append_only,omitempty"`
	// SkipSnapshot leaves out the rows that existed when the sink was created.
	SkipSnapshot bool `json:"skip_snapshot,omitempty"`
	// SkipRetractions leaves out the retractions of those rows too.
	SkipRetractions bool `json:"skip_retractions,omitempty"`
}

// Discard ends the plan of a sink that delivers nothing.
type Discard struct{}
