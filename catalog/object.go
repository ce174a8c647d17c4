package catalog

import (
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// ID identifies an object for as long as it exists, and owns the object's collections in the store.
type ID = uint64

// Kind is a kind of object, as SQL spells it.
type Kind string

// The kinds. All but the first nine are relations, and share their schema's names.
const (
	Database   Kind = "database"
	Schema     Kind = "schema"
	Function   Kind = "function"
	Secret     Kind = "secret"
	Connection Kind = "connection"
	Job        Kind = "job"
	Pipeline   Kind = "pipeline"
	Type       Kind = "type"
	Role       Kind = "role"
	Table      Kind = "table"
	Source     Kind = "source"
	View       Kind = "materialized view"
	Sink       Kind = "sink"
	Index      Kind = "index"
	Sequence   Kind = "sequence"
	// A PlainView stores no rows: its query becomes part of each statement that reads it.
	PlainView Kind = "view"
	// System relations are not stored: the engine supplies them and their rows.
	System Kind = "system relation"
)

// Object is one definition. It never changes once it is in a Catalog. Its JSON is a stored format.
type Object struct {
	ID   ID   `json:"id"`
	Kind Kind `json:"kind"`
	// Parent is a relation's schema, a schema's database, or Root for a database or a role.
	Parent ID     `json:"parent"`
	Name   string `json:"name"`
	Access
	// SQL is the statement that created the object. Package spell prints what that has become.
	SQL string `json:"sql,omitempty"`
	// Revision tells the versions of a definition apart, among the transactions of one run of the server.
	Revision ID `json:"-"`
	// Succession is set in a version that replaced a committed one. It matters only until it commits.
	Succession *Succession `json:"-"`
	Columns    []Column    `json:"columns,omitempty"`
	// Keys lists sets of columns in which no two rows agree. An empty set means one row at most.
	Keys [][]int `json:"keys,omitempty"`
	// KeyName is the name of a table's primary key constraint, if it has one.
	KeyName    string `json:"key_name,omitempty"`
	KeyComment string `json:"key_comment,omitempty"`
	AppendOnly bool   `json:"append_only,omitempty"`
	Layout     Layout `json:"layout,omitzero"`

	// Inputs lists the relations that a view, index or sink reads.
	Inputs []ID `json:"inputs,omitempty"`
	// Uses lists the relations and functions that a definition names, and Path the schemas in which it looked
	// for them.
	Uses []Use    `json:"uses,omitempty"`
	Path []string `json:"path,omitempty"`
	// Inlined lists the relations and functions that it was bound to. None may have been replaced by the time the object
	// is committed.
	Inlined []*Object `json:"-"`
	// LooksUp lists the inputs that a new relation reads to their end before the others.
	LooksUp []ID `json:"-"`
	// Plan is the physical plan of a table, view, index or sink.
	Plan []byte `json:"plan,omitempty"`
	// SkipErrors serves a view's other rows while an expression fails on some.
	SkipErrors bool `json:"skip_errors,omitempty"`
	// Zone is the time zone in which the relation was created, and for ever computes.
	Zone string `json:"zone,omitempty"`

	// Comment is set by COMMENT ON.
	Comment string `json:"comment,omitempty"`
	// OnCommit is for a temporary table.
	OnCommit OnCommit `json:"on_commit,omitempty"`
	// Sealed is the value of a secret, encrypted.
	Sealed []byte `json:"sealed,omitempty"`

	Checks      []Check      `json:"checks,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	Indexing    *Indexing    `json:"indexing,omitempty"`
	Sequencing  *Sequencing  `json:"sequencing,omitempty"`
	Enum        *Enum        `json:"enum,omitempty"`
	Routine     *Routine     `json:"routine,omitempty"`
	Account     *Account     `json:"account,omitempty"`
	Connector   *Connector   `json:"connector,omitempty"`
	Webhook     *Webhook     `json:"webhook,omitempty"`
	Remote      *Remote      `json:"remote,omitempty"`
	Duty        *Duty        `json:"duty,omitempty"`
	// Spec is the JSON of a pipeline.
	Spec string `json:"spec,omitempty"`
	// Settings are those that the sessions of a role or a database start with.
	Settings map[string]string `json:"settings,omitempty"`
	// Feeds is the table whose own source this is. The source has the same name, but is not found by it.
	Feeds     ID         `json:"feeds,omitempty"`
	Watermark *Watermark `json:"watermark,omitempty"`
	// Retention is how far behind the watermark a row is forgotten, or zero if rows are kept for ever.
	Retention types.Interval `json:"retention,omitzero"`
	// History is how long the changes to a table or view are kept for SUBSCRIBE ... SINCE.
	History types.Interval `json:"history,omitzero"`
	// Timings lists the columns of a view that have a watermark.
	Timings []Timing `json:"timings,omitempty"`
	// Historic says that a view's rows depend on when its inputs changed, so its query cannot give them again.
	Historic bool `json:"historic,omitempty"`
	// Legacy is set in a view that has kept the closed windows of an earlier version.
	Legacy *Legacy `json:"legacy,omitempty"`
}

// Column is a column of a relation. Its expressions refer to other columns by position.
type Column struct {
	types.Column
	NotNull  bool       `json:"not_null,omitempty"`
	Default  *expr.Expr `json:"default,omitempty"`
	Identity Identity   `json:"identity,omitempty"`
	// Generated computes the column from those that are read or written.
	Generated *expr.Expr `json:"generated,omitempty"`
	// Include names the connector's metadata that fills a source's column.
	Include string `json:"include,omitempty"`
	// Hidden marks the row number that is the key of a table with no other. It is the last column.
	Hidden  bool   `json:"hidden,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// Connector ties a source, sink or connection to the outside world.
type Connector struct {
	Name    string            `json:"name"`
	Options map[string]string `json:"options,omitempty"`
	// Envelope, Encoding and FormatOptions are FORMAT ... ENCODE ... (...).
	Envelope      string            `json:"envelope,omitempty"`
	Encoding      string            `json:"encoding,omitempty"`
	FormatOptions map[string]string `json:"format_options,omitempty"`
	// Indirect and FormatIndirect have the rest of the two lists. Package endpoint gathers them into a copy, in which
	// Revealed lists the values that were encrypted.
	Indirect       Indirect `json:"indirect,omitzero"`
	FormatIndirect Indirect `json:"format_indirect,omitzero"`
	Revealed       []string `json:"-"`

	// Identity is a random name for the other side to know it by. Key lists the columns that identify a row there.
	// Start is the state of a sink's destination before anything was delivered, or a source's anchor.
	Identity string `json:"identity,omitempty"`
	Key      []int  `json:"key,omitzero"`
	Start    []byte `json:"start,omitempty"`
	// Title is the name that a sink had before it was renamed, which its files go on bearing.
	Title string `json:"title,omitempty"`
	// Captures says that the source follows a database's log. Its identity is then that of its connection, if it has one.
	Captures bool `json:"captures,omitempty"`
	// Paused is set between PAUSE and RESUME.
	Paused bool `json:"paused,omitempty"`
	// After is the sink that must have delivered an epoch before this one does.
	After ID `json:"after,omitempty"`
}

// Webhook opens an ordinary table to rows that are posted over HTTP.
type Webhook struct {
	Paused bool `json:"paused,omitempty"`
}

// Watermark says how far the event time of a source or table has come once a row has been seen.
type Watermark struct {
	Column int        `json:"column"`
	Expr   *expr.Expr `json:"expr"`
	// MaxFuture, unless it is nil, is how far ahead of the wall clock an event time may be.
	MaxFuture *types.Interval `json:"max_future,omitempty"`
}

// IsProctime reports whether an expression is a call of proctime().
func IsProctime(e *expr.Expr) bool { return e.Calls("proctime") }

// TimedOnArrival reports whether the relation has a watermark on a column that is computed from proctime() alone.
func (o *Object) TimedOnArrival() bool {
	if o.Watermark == nil {
		return false
	}
	generated := o.Columns[o.Watermark.Column].Generated
	return generated != nil && generated.Contains(IsProctime) &&
		!generated.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column })
}

// Layout says how the rows of a table or view are arranged in its collection.
type Layout struct {
	Form Form `json:"form,omitempty"`
	// Key lists the columns that rows are sorted by, each in the direction that Orders gives.
	Key    []int         `json:"key,omitempty"`
	Orders []batch.Order `json:"orders,omitempty"`
}

// Order returns the direction of the key column at a place in Key.
func (l Layout) Order(place int) batch.Order {
	if place >= len(l.Orders) {
		return batch.Order{}
	}
	return l.Orders[place]
}

// Form is the kind of a Layout.
type Form string

const (
	// Keyed rows are stored under a Key that no two share.
	Keyed Form = "keyed"
	// Counted rows may repeat. They are stored under the Key and their own bytes, with a count.
	Counted Form = "counted"
	// Appended rows are never retracted. They are stored in order of arrival, many to an entry.
	Appended Form = "appended"
)

// IsDerived reports whether the rows of o are stored, and follow from its inputs.
func (o *Object) IsDerived() bool { return o.Kind == View || o.Kind == Table && o.Inputs != nil }

// Kinds returns the kind of every column, hidden or not.
func (o *Object) Kinds() []types.Kind {
	kinds := make([]types.Kind, len(o.Columns))
	for i, c := range o.Columns {
		kinds[i] = c.Type.Kind
	}
	return kinds
}

// Visible returns the columns that SQL can name.
func (o *Object) Visible() []types.Column {
	var columns []types.Column
	for _, c := range o.Columns {
		if !c.Hidden {
			columns = append(columns, c.Column)
		}
	}
	return columns
}

// ColumnNamed returns the position of a visible column.
func (o *Object) ColumnNamed(name string) (int, bool) {
	for i, c := range o.Columns {
		if c.Name == name && !c.Hidden {
			return i, true
		}
	}
	return 0, false
}

// ColumnsNamed returns the positions of the columns that an option lists, with commas between.
func (o *Object) ColumnsNamed(option, names string) (positions []int, _ *pgerr.Error) {
	for name := range strings.SplitSeq(names, ",") {
		name = strings.TrimSpace(name)
		position, ok := o.ColumnNamed(name)
		if !ok {
			return nil, pgerr.New(pgerr.UndefinedColumn, "column %q named in %s does not exist", name, option).
				Suggest(name, o.ColumnNames())
		}
		positions = append(positions, position)
	}
	return positions, nil
}

// ColumnNames returns the names of the visible columns.
func (o *Object) ColumnNames() []string {
	var names []string
	for _, c := range o.Visible() {
		names = append(names, c.Name)
	}
	return names
}

// NamesOf returns the names of the columns at some positions.
func (o *Object) NamesOf(positions []int) []string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = o.Columns[position].Name
	}
	return names
}

// WithArticle returns the kind after "a" or "an".
func (k Kind) WithArticle() string {
	if k == Index {
		return "an index"
	}
	return "a " + string(k)
}

// String returns the kind and name, as messages give them.
func (o *Object) String() string { return string(o.Kind) + " " + o.Name + o.Routine.Signature() }
