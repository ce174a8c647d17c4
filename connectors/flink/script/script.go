// Package script is what a Flink job is to do for one view or sink: plain data that the planner writes, a plan stores
// and the runner follows. Its JSON is a stored format, which the runner's Job.java reads too.
package script

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/types"
)

// Script is Flink SQL between some inputs and outputs.
type Script struct {
	Inputs []Input `json:"inputs"`
	// Each of Steps is a view that later ones can read. Each of Outputs goes back to Millrace.
	Steps   []Step `json:"steps,omitempty"`
	Outputs []Step `json:"outputs"`
}

// Step is a named query.
type Step struct {
	Name  string `json:"name"`
	Query string `json:"query"`
}

// The outputs. A row of Failures is a SQLSTATE followed by a message, and then the text of the row that failed.
const (
	Changes  = "changes"
	Failures = "failures"
)

// Reader says how the rows of an input get to the job.
type Reader string

const (
	// Relay has Millrace write the input's changes to the staging folder.
	Relay Reader = "relay"
	// Files and Topic have the job read a source itself.
	Files Reader = "files"
	Topic Reader = "topic"
)

// Input is a table that the runner provides.
type Input struct {
	Name   string `json:"name"`
	Reader Reader `json:"reader"`
	// Port is the input of the plan's node whose rows are relayed. A relay that has none carries one row, once.
	Port int `json:"port,omitempty"`
	// Source is the one that the job reads itself. Keys names all its fields, as of each deployment.
	Source uint64   `json:"source,omitempty"`
	Keys   []string `json:"keys,omitempty"`
	// Table declares the records of a Topic. Servers stands in it for the brokers.
	Table    string   `json:"table,omitempty"`
	Retracts bool     `json:"retracts,omitempty"`
	Columns  []Column `json:"columns"`
	// Time is the column that has the watermark, or −1. In a source, that is Delay microseconds behind it.
	Time  int   `json:"time"`
	Delay int64 `json:"delay,omitempty"`
	// Slack is how many milliseconds Flink's watermark is kept behind ours. It is 0 unless windows wait for the input,
	// which then has the column RowTime. Span is the longest of those windows, in microseconds.
	Slack int64 `json:"slack,omitempty"`
	Span  int64 `json:"span,omitempty"`
	// Shift is how many milliseconds RowTime is ahead of the true time.
	Shift int64 `json:"shift,omitempty"`
}

// IsClocked reports whether windows wait for the input's watermark.
func (in Input) IsClocked() bool { return in.Slack > 0 }

const (
	// RowTime is the time attribute of a clocked input.
	RowTime = "row_time"
	// Servers is replaced at each deployment, since ALTER can change the brokers.
	Servers = "'${servers}'"
)

// Column is a column of an input.
type Column struct {
	Name string     `json:"name"`
	Kind types.Kind `json:"type"`
	// The rest is for a source that the job reads itself. Key is the name of the field.
	Key       string `json:"key,omitempty"`
	Required  bool   `json:"required,omitempty"`
	Precision int32  `json:"precision,omitempty"`
	Scale     int32  `json:"scale,omitempty"`
}

// Form is the type of Flink's in which the values of a kind are held.
type Form string

// The forms. Dates count days and timestamps microseconds, from 1970. All that has no form of its own is its text.
const (
	Bigint  Form = "BIGINT"
	Double  Form = "DOUBLE"
	Boolean Form = "BOOLEAN"
	String  Form = "STRING"
)

// FormOf returns the form of a kind.
func FormOf(kind types.Kind) Form {
	switch kind {
	case types.Int2, types.Int4, types.Int8, types.DateKind, types.TimestampKind, types.TimestamptzKind:
		return Bigint
	case types.Float8:
		return Double
	case types.Bool:
		return Boolean
	}
	return String
}

// generatedName matches a name that the planner has numbered, and what is to be passed over: a string constant.
var generatedName = regexp.MustCompile(`'[^']*'|\b[a-z][a-z0-9_]*_(in|c)?\d+`)

// Shape returns what is the same for two scripts if they differ only in the names of relations and columns.
func (s Script) Shape() string {
	// The failures follow from the steps, but for the names that they show.
	s.Outputs = s.Outputs[:1]
	numbers := map[string]int{}
	return generatedName.ReplaceAllStringFunc(s.text(true), func(name string) string {
		if name[0] == '\'' {
			return name
		}
		numbers[name] = cmp.Or(numbers[name], len(numbers)+1)
		return fmt.Sprint("#", numbers[name])
	})
}

// Lines returns the script as Flink SQL, for people to read.
func (s Script) Lines() []string { return strings.Split(strings.TrimSuffix(s.text(false), "\n"), "\n") }

func (s Script) text(isWhole bool) string {
	var text strings.Builder
	for _, in := range s.Inputs {
		if in.Table != "" {
			fmt.Fprintf(&text, "%s;\n", in.Table)
		}
		if fmt.Fprintf(&text, "-- %s\n", in.describe()); isWhole {
			fmt.Fprintln(&text, in.decoding())
		}
	}
	for _, step := range s.Steps {
		fmt.Fprintf(&text, "CREATE TEMPORARY VIEW %s AS\n  %s;\n", step.Name, step.Query)
	}
	for _, output := range s.Outputs {
		fmt.Fprintf(&text, "INSERT INTO %s\n  %s;\n", output.Name, output.Query)
	}
	return text.String()
}

// decoding spells all of an input that describe leaves out, in a way that has no names.
func (in Input) decoding() string {
	in.Name, in.Table, in.Columns = "", "", slices.Clone(in.Columns)
	for i := range in.Columns {
		in.Columns[i].Name = ""
	}
	text, _ := json.Marshal(in) // plain data always marshals
	return hex.EncodeToString(text)
}

func (in Input) describe() string {
	var columns []string
	for _, c := range in.Columns {
		columns = append(columns, c.Name+" "+string(FormOf(c.Kind)))
	}
	if in.IsClocked() {
		columns = append(columns, RowTime+" from "+in.Columns[in.Time].Name)
	}
	way := "is read by Flink"
	if in.Reader == Relay {
		way = "is relayed by Millrace"
	}
	return fmt.Sprintf("%s (%s) %s", in.Name, strings.Join(columns, ", "), way)
}
