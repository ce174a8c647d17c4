// Package pipeline is the pipeline spec: a JSON document of nodes and edges, and its translation to SQL.
//
// Parse checks only the document's form, so that an unfinished draft can be kept. Translate checks all else that can
// be known without a catalog. No text in a spec can change the statement around the place that it is written for.
package pipeline

import (
	"slices"

	"github.com/millrace-db/millrace/sql/parser"
)

// Version is the only version of the spec.
const Version = 1

// Spec is a pipeline.
type Spec struct {
	Version int     `json:"version"`
	Nodes   []*Node `json:"nodes,omitzero"`
	Edges   []Edge  `json:"edges,omitzero"`
	WaitFor []Wait  `json:"waitFor,omitzero"`
}

// Edge brings the rows of one node to another. Both are given by ID.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Wait has a sink deliver only what another has delivered. Both are given by ID.
type Wait struct {
	Sink  string `json:"sink"`
	After string `json:"after"`
}

// The types of node.
const (
	Source = "source"
	Mapper = "mapper"
	Fusion = "fusion"
	Sink   = "sink"
)

// Node is an object to create, or an existing relation to read.
type Node struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Name is exact, not as SQL spells it. For an existing relation it is only a label.
	Name  string `json:"name"`
	Props Props  `json:"props"`
	At    *Point `json:"at,omitzero"`
	// Offset is where the node begins in the text that was parsed.
	Offset int32 `json:"-"`
}

// Point is a place on the canvas.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Props has the properties of all types of node. Translate refuses those that a node has no use for.
type Props struct {
	Relation   string     `json:"relation,omitzero"`
	Table      bool       `json:"table,omitzero"`
	Columns    []Column   `json:"columns,omitzero"`
	Include    []Include  `json:"include,omitzero"`
	Watermark  *Watermark `json:"watermark,omitzero"`
	PrimaryKey []string   `json:"primaryKey,omitzero"`
	AppendOnly bool       `json:"appendOnly,omitzero"`

	SQL               string   `json:"sql,omitzero"`
	Union             string   `json:"union,omitzero"`
	Join              string   `json:"join,omitzero"`
	On                string   `json:"on,omitzero"`
	Select            []Target `json:"select,omitzero"`
	Where             string   `json:"where,omitzero"`
	GroupBy           []string `json:"groupBy,omitzero"`
	Having            string   `json:"having,omitzero"`
	EmitOnWindowClose bool     `json:"emitOnWindowClose,omitzero"`
	// Materialized is true if it is nil.
	Materialized *bool `json:"materialized,omitzero"`

	Connector  string  `json:"connector,omitzero"`
	Connection string  `json:"connection,omitzero"`
	Options    Options `json:"options,omitzero"`
	Format     *Format `json:"format,omitzero"`
}

// Column is a column of a source or table. As is the expression of a generated one.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type,omitzero"`
	NotNull bool   `json:"notNull,omitzero"`
	Default string `json:"default,omitzero"`
	As      string `json:"as,omitzero"`
}

// Include is INCLUDE what [AS name].
type Include struct {
	What string `json:"what"`
	As   string `json:"as,omitzero"`
}

// Watermark is WATERMARK FOR column AS expression.
type Watermark struct {
	Column string `json:"column"`
	As     string `json:"as"`
}

// Target is an item of a select list.
type Target struct {
	Expr string `json:"expr"`
	As   string `json:"as,omitzero"`
}

// Format is FORMAT envelope ENCODE encoding (options). An empty envelope is plain.
type Format struct {
	Envelope string  `json:"envelope,omitzero"`
	Encoding string  `json:"encoding,omitzero"`
	Options  Options `json:"options,omitzero"`
}

// Reference returns the SQL name by which a query reads the node.
func (n *Node) Reference() string { return n.relation().String() }

func (n *Node) relation() Relation {
	if n.Props.Relation == "" {
		return Relation{Name: n.Name}
	}
	name, err := parser.ParseRelation(n.Props.Relation)
	if err != nil { // Translate reports it
		return Relation{Name: n.Props.Relation}
	}
	return Relation{name.Schemaname, name.Relname}
}

// UpTo returns the part of a spec that a node needs, and the node.
func (s *Spec) UpTo(last *Node) *Spec {
	part, needed := &Spec{Version: s.Version}, []string{last.ID}
	for i := 0; i < len(needed); i++ {
		for _, e := range s.Edges {
			if e.To == needed[i] && !slices.Contains(needed, e.From) {
				needed = append(needed, e.From)
			}
		}
	}
	part.Nodes = slices.DeleteFunc(slices.Clone(s.Nodes), func(n *Node) bool { return !slices.Contains(needed, n.ID) })
	part.Edges = slices.DeleteFunc(slices.Clone(s.Edges), func(e Edge) bool { return !slices.Contains(needed, e.To) })
	return part
}
