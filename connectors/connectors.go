// Package connectors is the contract between the dataflow and the outside world. A connector is a folder
// with a Spec, whose option manifest drives validation; package registry lists them.
package connectors

import (
	"context"
	"time"

	"github.com/millrace-db/millrace/sql/types"
)

// Spec declares a connector. It has a source, a sink or both.
type Spec struct {
	Name string
	Doc  string
	// SourceOptions and SinkOptions are what WITH (...) may hold, besides the connector's name.
	SourceOptions, SinkOptions []Option
	// ConnectionOptions are for both, and can also be given once, in CREATE CONNECTION. CheckConnection reports why the
	// other side does not answer to them, if it does not.
	ConnectionOptions []Option
	CheckConnection   func(options map[string]string) error
	// CheckOptions, if set, checks those of a connection, and touches nothing outside.
	CheckOptions func(options map[string]string) error
	// TestConnection, if set, finds what is worth telling a user who asks, and no reason to refuse a CREATE.
	TestConnection func(options map[string]string) error
	// Includes lists what INCLUDE can add to a source.
	Includes []types.Column
	// Formatted says that the connector carries bytes, and so needs FORMAT ... ENCODE ....
	Formatted bool
	// Discards says that the sink delivers nothing, and so needs no change log and no NewSink.
	Discards bool
	// Envelope, which may be nil, says which one a sink that takes no format amounts to.
	Envelope func(options map[string]string, appendOnly bool) (string, error)
	// Fleeting says that the source cannot be read twice, and so must feed a table.
	Fleeting bool
	// Posted says that clients bring the rows to a table over HTTP, so that there is no NewSource.
	Posted bool
	// Describe, which may be nil, finds the columns of a source that declares none.
	Describe func(SourceConfig) ([]types.Column, error)
	// Head is for a connector of files. It returns at most size bytes from the start of one, as UTF-8, and its name.
	Head func(_ context.Context, _ SourceConfig, size int) (text []byte, name string, _ error)
	// NewSource and NewSink check the definition and touch nothing outside.
	NewSource func(SourceConfig) (Source, error)
	NewSink   func(SinkConfig) (Sink, error)
	// NewUpstream takes the place of NewSource in a connector that captures tables. Those of one connection have one
	// identity. It reads only the ConnectionOptions, and touches nothing outside.
	NewUpstream func(identity string, options map[string]string) (Upstream, error)
	// CaselessColumns says that a captured table may spell the names of upstream's columns in any case.
	CaselessColumns bool
}

// Reads reports whether the connector brings rows in.
func (s *Spec) Reads() bool { return s.NewSource != nil || s.NeedsTable() }

// Writes reports whether the connector has a sink.
func (s *Spec) Writes() bool { return s.NewSink != nil || s.Discards }

// NeedsTable reports whether the connector's rows can only feed a table.
func (s *Spec) NeedsTable() bool { return s.Fleeting || s.Posted || s.NewUpstream != nil }

// RootOption is the folder of a connection, within which its users give their paths.
const RootOption = "root"

// Option is one entry of a manifest.
type Option struct {
	Name     string
	Doc      string
	Required bool
	Default  string
	OneOf    []string
	// Path marks a file name, which is made absolute when the object is created.
	Path bool
	// Address marks a place on the network. Like a path, it is for a superuser to give.
	Address bool
	// Secret marks a value that is never shown.
	Secret bool
	// Fixed marks a value that ALTER cannot change, because stored positions depend on it.
	Fixed bool
}

// Format is FORMAT envelope ENCODE encoding (options), in lower case.
type Format struct {
	Envelope string            `json:"envelope,omitempty"`
	Encoding string            `json:"encoding,omitempty"`
	Options  map[string]string `json:"options,omitempty"`
}

// Field is a column that a source supplies.
type Field struct {
	types.Column
	// Include names the metadata that fills the field. If it is empty, the record does.
	Include string `json:"include,omitempty"`
	// Key marks the primary key of the table that the source feeds.
	Key bool `json:"key,omitempty"`
	// NotNull makes a NULL a bad value.
	NotNull bool `json:"not_null,omitempty"`
	// Default is the text form of the value to use when a record has no such field at all.
	Default *string `json:"default,omitempty"`
	// Optional lets a file's header lack the field. It is set when the column has a DEFAULT.
	Optional bool `json:"optional,omitempty"`
}

// What a source that feeds a table includes, besides what its connector offers.
const (
	// IncludeRetracts is a boolean that the decoder of FORMAT UPSERT or DEBEZIUM fills. Where it is true the row deletes
	// its key, and its other fields are NULL and never bad.
	IncludeRetracts = "mr_retracts"
	// A source of snapshots fills these. Each reading of an export, such as a file, has a name and a greater version
	// than the last. It ends with a row in which IncludeComplete is true, and the record's fields are NULL and never bad.
	// An export that is gone has a version with only that row. A reading may be given up for a later one.
	IncludeExport   = "mr_export"
	IncludeVersion  = "mr_version"
	IncludeComplete = "mr_complete"
)

// SourceConfig is a source's definition. Options have been checked against the manifest and defaulted.
type SourceConfig struct {
	Name string
	// Identity is random and lasts as long as the source. Anchor is what an Anchored one said when it was created.
	Identity string
	Anchor   []byte
	Options  map[string]string
	Format   Format
	Fields   []Field
	// Zone is the time zone of a time that names none.
	Zone *time.Location
}

// SinkConfig is a sink's definition. Options have been checked against the manifest and defaulted.
type SinkConfig struct {
	Name string
	// Identity is random and lasts as long as the sink. It tells this sink's output from another's.
	Identity string
	Options  map[string]string
	Format   Format
	Columns  []types.Column
	// Key lists the columns that identify a row. It is nil if none do, and empty if there is one row at most.
	Key  []int
	Zone *time.Location
}
