package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/types"
)

// Statement is one statement of a script. Every location in it, and in its errors, is a byte offset
// into the whole text that was parsed.
type Statement struct {
	// Text is the statement as written, without the semicolon. It starts at Offset.
	Text   string
	Offset int32
	// Node is one of this package's statements, or the *pg.XxxStmt of any other PostgreSQL statement.
	Node any
}

// CreateTable is CREATE TABLE, other than CREATE TABLE ... AS.
type CreateTable struct {
	// Definition is the part that PostgreSQL has, in which c [type] AS expression is GENERATED ALWAYS. The type of
	// such a column may be nil.
	Definition *pg.CreateStmt
	Watermark  *Watermark
	AppendOnly bool
	Options    []Option
	// Source is set if the table has a connector. It then has the columns, the watermark and the options.
	Source *CreateSource
	// Webhook takes the place of Source, and of the option, for the connector that leaves the table an ordinary one.
	Webhook bool
}

// CreateSource is CREATE SOURCE.
type CreateSource struct {
	Name        *pg.RangeVar
	IfNotExists bool
	Columns     []SourceColumn
	Watermark   *Watermark
	Includes    []Include
	Options     []Option
	Format      *Format
	// PrimaryKey belongs to the source of a table. Its Keys are filled in wherever it was written.
	PrimaryKey *pg.Constraint
}

// SourceColumn is a column of a source, read from the record or, if Generated is set, computed.
type SourceColumn struct {
	Name Name
	// Type may be nil for a generated column.
	Type *pg.TypeName
	// Found is the type of a column that was not declared, but found in a schema.
	Found     types.Type
	Generated *pg.Node
	Default   *pg.Node
	NotNull   bool
}

// Watermark is WATERMARK FOR column AS expression.
type Watermark struct {
	Column Name
	Expr   *pg.Node
}

// Include is INCLUDE what [AS name]. As has no text if it was left out.
type Include struct{ What, As Name }

// Format is FORMAT envelope ENCODE encoding [(options)], with the names in lower case.
type Format struct {
	Envelope, Encoding Name
	Options            []Option
}

// Option is name = value. The name is in lower case and may have dots; the value is a string, number or
// word, as text.
type Option struct {
	Name  Name
	Value string
	// Text is the value as it was written. It is empty for DEFAULT in ALTER.
	Text string
	// Object is the value as the name of another object, for an option that takes one or, if Secret is set, for
	// name = SECRET object.
	Object *pg.RangeVar
	Secret bool
}

// Name is an identifier and where it stands.
type Name struct {
	Text     string
	Location int32
}

// CreateView is CREATE [OR REPLACE] MATERIALIZED VIEW.
type CreateView struct {
	Name        *pg.RangeVar
	IfNotExists bool
	Replace     bool
	Columns     []Name
	Options     []Option
	Query       *pg.SelectStmt
	// OnClose is the location of EMIT ON WINDOW CLOSE, or nil.
	OnClose *int32
}

// CreateSink is CREATE SINK. The parser turns FROM v into the query SELECT * FROM v.
type CreateSink struct {
	Name        *pg.RangeVar
	IfNotExists bool
	Replace     bool
	Query       *pg.SelectStmt
	Options     []Option
	Format      *Format
	// OnClose is the location of EMIT ON WINDOW CLOSE, or nil.
	OnClose *int32
}

// ObjectKind is a kind of object as SQL spells it, in lower case.
type ObjectKind string

// The kinds.
const (
	Table     ObjectKind = "table"
	Source    ObjectKind = "source"
	View      ObjectKind = "materialized view"
	Sink      ObjectKind = "sink"
	PlainView ObjectKind = "view"

	Secret     ObjectKind = "secret"
	Connection ObjectKind = "connection"
	Job        ObjectKind = "job"
	Pipeline   ObjectKind = "pipeline"
)

// Drop is DROP of any ObjectKind.
type Drop struct {
	Kind              ObjectKind
	Names             []*pg.RangeVar
	IfExists, Cascade bool
}

// Flush is FLUSH.
type Flush struct{}

// Backup is BACKUP TO STDOUT.
type Backup struct{}

// Explain is EXPLAIN [(options)] of a statement or, if Node is nil, of the existing view or sink Name.
type Explain struct {
	Options []Option
	Node    any
	Kind    ObjectKind
	Name    *pg.RangeVar
}
