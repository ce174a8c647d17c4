package physical

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/catalog"
)

// Explanation describes a node and its inputs for EXPLAIN.
type Explanation struct {
	Operator string `json:"operator"`
	Settings string `json:"settings,omitempty"`
	// Fragment numbers the part of a streaming plan between exchanges that the node is in, from 1.
	Fragment int    `json:"fragment,omitempty"`
	State    string `json:"state,omitempty"`
	// Bound says what limits the state. If nothing does, GrowsWith is the source or table that feeds it.
	Bound       string          `json:"bound,omitempty"`
	GrowsWith   *catalog.Object `json:"-"`
	Fingerprint string          `json:"fingerprint,omitempty"`
	// Script is the Flink SQL of a Remote, line by line.
	Script []string `json:"script,omitempty"`
	// Usage is set by EXPLAIN ANALYZE.
	Usage   *Usage         `json:"usage,omitempty"`
	Columns []string       `json:"columns"`
	Inputs  []*Explanation `json:"inputs,omitempty"`
}

// Explain describes a plan. Only a streaming plan has fragments and state.
func Explain(root *Node, c *catalog.Catalog) *Explanation {
	fragments := 0
	switch root.Op.(type) {
	case *Store, *Log, *Discard:
		fragments = 1
	}
	prints, shares, limits := root.Fingerprints(), map[*Node]int{}, newBounds(c)
	var explain func(n *Node, fragment int) *Explanation
	explain = func(n *Node, fragment int) *Explanation {
		if number, seen := shares[n]; seen {
			return &Explanation{
				Operator: nameOf(n.Op),
				Settings: fmt.Sprintf("#%d, as above", number),
				Fragment: fragment,
				Columns:  []string{},
			}
		}
		_, shared := n.Op.(*Share)
		if _, exchanged := n.Op.(*Exchange); (exchanged || shared) && fragment > 0 {
			fragments++
			fragment = fragments
		}
		e := &Explanation{Operator: nameOf(n.Op), Fragment: fragment, Columns: []string{}}
		settings, state := n.Op.describe(n, c)
		if shared {
			shares[n] = len(shares) + 1
			settings = fmt.Sprint("#", shares[n])
		}
		if e.Settings = settings; fragment > 0 {
			e.State, e.Fingerprint = state, fmt.Sprintf("%016x", prints[n])
		}
		if e.State != "" {
			e.Bound, e.GrowsWith = limits.of(n)
		}
		if remote, ok := n.Op.(*Remote); ok {
			e.Script = remote.Script.Lines()
		}
		for _, column := range n.Columns {
			e.Columns = append(e.Columns, column.Name+" "+column.Type.String())
		}
		for _, input := range n.Inputs {
			e.Inputs = append(e.Inputs, explain(input, fragment))
		}
		return e
	}
	return explain(root, fragments)
}

func (e *Explanation) title() string { return strings.TrimSpace(e.Operator + " " + e.Settings) }

// Growth returns a line for each operator whose state grows for ever, and the first relation that any grows with.
func (e *Explanation) Growth() (lines []string, stream *catalog.Object) {
	for _, input := range e.Inputs {
		more, other := input.Growth()
		lines, stream = append(lines, more...), cmp.Or(stream, other)
	}
	if e.GrowsWith != nil {
		lines = append(lines, fmt.Sprintf("%s keeps %s.", e.title(), e.State))
	}
	return lines, cmp.Or(stream, e.GrowsWith)
}

// Text returns the lines of an indented tree, in which rows flow upwards.
func (e *Explanation) Text() []string { return e.appendText(nil, "", 0) }

func (e *Explanation) appendText(lines []string, indent string, fragment int) []string {
	if e.Fragment != fragment {
		lines = append(lines, fmt.Sprintf("%sFragment %d", indent, e.Fragment))
		indent += "  "
	}
	lines = append(lines, indent+e.title())
	if e.Usage != nil {
		lines = append(lines, indent+"| "+e.Usage.String())
	}
	if e.State != "" {
		lines = append(lines, indent+"| state: "+e.State, indent+"| "+e.Bound)
	}
	for _, line := range e.Script {
		lines = append(lines, indent+"| "+line)
	}
	for _, input := range e.Inputs {
		lines = input.appendText(lines, indent+"  ", e.Fragment)
	}
	return lines
}

// JSON returns the tree as one document.
func (e *Explanation) JSON() string {
	document, _ := json.MarshalIndent(e, "", "  ") // plain data always marshals
	return string(document)
}

// DOT returns the tree as a Graphviz graph.
func (e *Explanation) DOT() string {
	var graph strings.Builder
	nodes := 0
	var write func(e *Explanation) int
	write = func(e *Explanation) int {
		nodes++
		id, label := nodes, e.title()
		if e.Usage != nil {
			label += "\n" + e.Usage.String()
		}
		if e.State != "" {
			label += "\nstate: " + e.State + "\n" + e.Bound
		}
		fmt.Fprintf(&graph, "  n%d [label=%s];\n", id, strconv.Quote(label))
		for _, input := range e.Inputs {
			fmt.Fprintf(&graph, "  n%d -> n%d;\n", write(input), id)
		}
		return id
	}
	write(e)
	return "digraph plan {\n  node [shape=box];\n" + graph.String() + "}"
}
