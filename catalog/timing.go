package catalog

import "github.com/millrace-db/millrace/sql/expr"

// Timing says that a column has a watermark: no change still to come has a value there that is below Frontier.
type Timing struct {
	// Column is a position in a definition, and an identifier in a logical plan.
	Column int `json:"column"`
	// Frontier never falls as the watermarks that it reads rise. Its columns are Inputs.
	Frontier *expr.Expr `json:"frontier"`
	// Beat is the same for columns in which a row falls behind the frontiers at one moment, as it does in the two ends
	// of a window.
	Beat string `json:"beat"`
	// Lead is how many microseconds the column is ahead of a time common to its beat, or about that if it is Uneven.
	Lead   int64 `json:"lead,omitempty"`
	Uneven bool  `json:"uneven,omitempty"`
	// Grain is about how many microseconds apart the values are, or 0 if they are not those of windows.
	Grain int64 `json:"grain,omitempty"`
}

// Input names a watermark that a frontier reads: that of a column of a stored relation, or the wall clock.
type Input int

// WallClock is the Input that now() reads.
const WallClock Input = 0

// columnBits is enough for the position of any column.
const columnBits = 12

// InputOf names the watermark of a relation's column.
func InputOf(relation ID, column int) Input { return Input(int(relation)<<columnBits | column) }

// Relation returns the relation whose watermark this is.
func (in Input) Relation() ID { return ID(in >> columnBits) }

// Column returns the position of the column in its relation.
func (in Input) Column() int { return int(in & (1<<columnBits - 1)) }
