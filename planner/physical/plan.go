// Package physical is the plan that runs: plain data in which every choice has been made, so that
// building operators from it is straight-line code.
//
// The plan of a table, view or sink is stored in the catalog and loaded at each start. It is never made
// again, so a better optimizer cannot orphan stored state.
package physical

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Version is the version of the stored form that this build writes, and the newest it reads.
const Version = 1

// Node is an operator in a tree, except that a Share has several parents. Expressions and settings refer to its inputs'
// columns by position.
type Node struct {
	Op      Operator
	Inputs  []*Node
	Columns []types.Column
	// Slot is the first of the collections that hold the operator's state.
	Slot catalog.Slot
	// Frontier, if there is one, is a time that no change still to come is below, in the first key column unless the
	// operator says otherwise. What it has passed is forgotten. Its columns are of the type catalog.Input.
	Frontier *expr.Expr
}

// Kinds returns the kinds of the output columns.
func (n *Node) Kinds() []types.Kind { return types.KindsOf(n.Columns) }

// Walk visits each node once, from the leaves up.
func (n *Node) Walk(visit func(*Node)) { n.walk(visit, map[*Node]bool{}) }

func (n *Node) walk(visit func(*Node), shared map[*Node]bool) {
	if _, ok := n.Op.(*Share); ok {
		if shared[n] {
			return
		}
		shared[n] = true
	}
	for _, input := range n.Inputs {
		input.walk(visit, shared)
	}
	visit(n)
}

// Fingerprints identifies what each node computes, from its kind, settings and inputs. Names are left out.
func (n *Node) Fingerprints() map[*Node]uint64 {
	prints := map[*Node]uint64{}
	n.Walk(func(n *Node) {
		settings, _ := json.Marshal([]any{n.Op, n.Frontier}) // plain data always marshals
		if remote, ok := n.Op.(*Remote); ok {
			settings = []byte(remote.Script.Shape())
		}
		text := fmt.Appendf(settings, "%s%v", nameOf(n.Op), n.Kinds())
		for _, input := range n.Inputs {
			text = fmt.Appendf(text, ",%x", prints[input])
		}
		prints[n] = xxh3.Hash(text)
	})
	return prints
}

func nameOf(op Operator) string { return reflect.TypeOf(op).Elem().Name() }

// storedPlan lists the nodes from the leaves up, so that a deep plan is not a deep document.
type storedPlan struct {
	Version int          `json:"version"`
	Nodes   []storedNode `json:"nodes"`
}

type storedNode struct {
	Op       string          `json:"op"`
	Settings json.RawMessage `json:"settings"`
	Inputs   []int           `json:"inputs,omitempty"`
	Columns  []types.Column  `json:"columns"`
	Slot     catalog.Slot    `json:"slot,omitempty"`
	Frontier *expr.Expr      `json:"frontier,omitempty"`
}

// Encode returns the stored form of a plan.
func Encode(root *Node) ([]byte, error) {
	plan, numbers := storedPlan{Version: Version}, map[*Node]int{}
	root.Walk(func(n *Node) {
		stored := storedNode{Op: nameOf(n.Op), Columns: n.Columns, Slot: n.Slot, Frontier: n.Frontier}
		stored.Settings, _ = json.Marshal(n.Op) // plain data always marshals
		for _, input := range n.Inputs {
			stored.Inputs = append(stored.Inputs, numbers[input])
		}
		numbers[n], plan.Nodes = len(plan.Nodes), append(plan.Nodes, stored)
	})
	return json.Marshal(plan)
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Node, error) {
	var plan storedPlan
	if err := json.Unmarshal(data, &plan); err != nil {
		return nil, fmt.Errorf("reading a stored plan: %w", err)
	}
	if plan.Version > Version {
		return nil, fmt.Errorf("a stored plan has version %d, and this build reads up to %d", plan.Version, Version)
	}
	nodes := make([]*Node, len(plan.Nodes))
	for i, stored := range plan.Nodes {
		op, err := decodeOperator(stored)
		if err != nil {
			return nil, err
		}
		nodes[i] = &Node{Op: op, Columns: stored.Columns, Slot: stored.Slot, Frontier: stored.Frontier}
		for _, input := range stored.Inputs {
			nodes[i].Inputs = append(nodes[i].Inputs, nodes[input])
		}
	}
	return nodes[len(nodes)-1], nil
}

func decodeOperator(stored storedNode) (Operator, error) {
	for _, known := range storedOperators {
		if nameOf(known) == stored.Op {
			op := reflect.New(reflect.TypeOf(known).Elem()).Interface().(Operator)
			return op, json.Unmarshal(stored.Settings, op)
		}
	}
	return nil, fmt.Errorf("a stored plan has the unknown operator %q", stored.Op)
}
