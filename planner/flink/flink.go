// Package flink turns an optimized logical plan into Flink SQL that gives PostgreSQL's answer, or refuses it and names
// the construct.
//
// Flink supplies the operators: joins, groups, windows and ranks. It is trusted with values only where it agrees with
// us, so they are held in four of its types (script.Form), and most functions are the runner's own. None of those
// throws. Beside its value an expression has a failure, which is NULL unless PostgreSQL would raise an error, and the
// rows that have one go to an output of their own.
//
// Each node becomes a temporary view, in which a column's name ends in its identifier.
package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Translate returns a query whose root is a logical.Remote. The zone is the one that it computes in.
func Translate(q logical.Query, zone *time.Location, direct Direct) (logical.Query, error) {
	t := &translator{isUTC: isUTC(zone), closingHops: logical.ColumnSet{}, shift: shift{leastShift, 1}}
	remote := &logical.Remote{Query: q.Root, Relayed: t.gatherInputs(q.Root, direct)}
	for _, c := range q.Columns {
		if logical.IndexOf(remote.Output, c.ID) < 0 {
			remote.Output = append(remote.Output, c)
		}
	}
	// The first pass finds out which inputs have windows waiting for them, and so must carry Flink's own time.
	for range 2 {
		t.steps, t.failures, t.shared = nil, nil, map[*logical.Definition]rows{}
		result := t.node(q.Root)
		changes := query(result.selecting(remote.Output), "FROM "+result.from)
		remote.Script.Outputs = []script.Step{{Name: script.Changes, Query: changes}}
	}
	if remote.Script.Steps = t.steps; t.failures != nil {
		failures := script.Step{Name: script.Failures, Query: unionAll(t.failures)}
		remote.Script.Outputs = append(remote.Script.Outputs, failures)
	}
	for _, in := range t.inputs {
		remote.Script.Inputs = append(remote.Script.Inputs, in.declared(t.shift))
	}
	q.Root = remote
	return q, t.refusal
}

func isUTC(zone *time.Location) bool {
	moment := time.Unix(0, 0).In(zone)
	start, end := moment.ZoneBounds()
	_, offset := moment.Zone()
	return offset == 0 && start.IsZero() && end.IsZero()
}

type translator struct {
	isUTC  bool
	inputs []*input
	steps  []script.Step
	// failures has a query for each step in which rows can fail.
	failures []string
	shared   map[*logical.Definition]rows
	// closingHops has the starts of the overlapping windows that an aggregate waits for.
	closingHops logical.ColumnSet
	shift       shift
	// refusal is the first reason why the query cannot be translated. What is written after that is thrown away.
	refusal error
}

const runHere = "Compute that part in a view with no engine, before or after this one."

func (t *translator) refuse(construct string, args ...any) { t.refuseWith(runHere, construct, args...) }

func (t *translator) refuseWith(hint, construct string, args ...any) {
	t.refusal = cmp.Or[error](t.refusal, pgerr.Unsupported(construct+" on Flink", args...).Hintf("%s", hint))
}

// rows is a node as Flink has it.
type rows struct {
	// from is the view or input that holds it, and names has the name there of each column.
	from    string
	columns []logical.Column
	names   map[int]string
	timeline
}

// selecting returns the items of a select list that give some columns under their own names.
func (r rows) selecting(columns []logical.Column) (items []string) {
	for _, c := range columns {
		items = append(items, as(r.names[c.ID], nameOf(c)))
	}
	return items
}

// all is selecting for every column, and for the times that are carried beside them.
func (r rows) all() []string { return append(r.selecting(r.columns), r.carried...) }

// step adds a view, and returns it as rows whose columns have their own names.
func (t *translator) step(kind string, columns []logical.Column, query string) rows {
	r := ownNames(columns)
	r.from = fmt.Sprint(kind, "_", len(t.steps)+1)
	t.steps = append(t.steps, script.Step{Name: r.from, Query: query})
	return r
}

func ownNames(columns []logical.Column) rows {
	r := rows{columns: columns, names: map[int]string{}}
	for _, c := range columns {
		r.names[c.ID] = nameOf(c)
	}
	return r
}

func nameOf(c logical.Column) string { return identifier(c.Name, fmt.Sprint(c.ID)) }

// identifier returns a name that needs no quotes, and in which nothing that a user wrote can be taken for SQL.
func identifier(name, suffix string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	if len(words) == 0 || words[0][0] <= '9' {
		words = slices.Insert(words, 0, "c")
	}
	return strings.Join(append(words, suffix), "_")
}

func as(value, name string) string {
	if value == name {
		return name
	}
	return value + " AS " + name
}

// nothing is the one column of what has none.
const nothing = "nothing"

const newLine = "\n  "

// query returns a SELECT with a line for each clause that is not empty.
func query(items []string, clauses ...string) string {
	if len(items) == 0 {
		items = []string{as("TRUE", nothing)}
	}
	clauses = slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" })
	return strings.Join(append([]string{"SELECT " + list(items)}, clauses...), newLine)
}

// clause returns nothing if it has no items.
func clause(keyword, separator string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + " " + strings.Join(items, separator)
}

func where(conditions ...string) string { return clause("WHERE", " AND ", conditions) }
func list(items []string) string        { return strings.Join(items, ", ") }
func unionAll(queries []string) string  { return strings.Join(queries, newLine+"UNION ALL"+newLine) }
