package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Statement creates the object of a node. It has no semicolon.
type Statement struct {
	Node *Node
	SQL  string
}

// Problem is a fault of a spec.
type Problem struct {
	// Node is the ID of the node at fault, or empty if it is the spec as a whole.
	Node string
	// Err does not name the node, and has no position.
	Err *pgerr.Error

	at *Node
}

// Error returns the problem with the node in its message, and positioned at the node if that was parsed.
func (p Problem) Error() *pgerr.Error {
	err := *p.Err
	if n := cmp.Or(p.at, &Node{ID: p.Node}); p.at != nil || p.Node != "" {
		err.Message = n.String() + ": " + err.Message
		if n.Offset > 0 {
			return err.At(n.Offset)
		}
	}
	return &err
}

// String names a node for a message.
func (n *Node) String() string {
	if n.Name == "" || n.Name == n.ID {
		return fmt.Sprintf("node %q", n.ID)
	}
	return fmt.Sprintf("node %q (%s)", n.ID, n.Name)
}

// Summary returns the first of some problems, of which there is at least one, with the others in its detail.
func Summary(problems []Problem) *pgerr.Error {
	err := problems[0].Error()
	for _, p := range problems[1:] {
		err.Detail = strings.TrimPrefix(err.Detail+"\n"+p.Error().Message, "\n")
	}
	return err
}

// Script returns statements as one text.
func Script(statements []Statement) string {
	texts := make([]string, len(statements))
	for i, s := range statements {
		texts[i] = s.SQL + ";\n"
	}
	return strings.Join(texts, "\n")
}

// Translate returns the statements of a spec, each after those that it needs, and all its problems. A node has no
// statement if it has a problem, or depends on one that does.
func (s *Spec) Translate() ([]Statement, []Problem) {
	g := connect(s)
	var statements []Statement
	for _, v := range g.sorted() {
		w := &writer{graph: g, vertex: v}
		sql := w.statement()
		v.sound = len(v.faults) == 0 && !slices.ContainsFunc(v.needs(), func(u *vertex) bool { return !u.sound })
		if v.sound && sql != "" {
			statements = append(statements, Statement{v.Node, sql})
		}
	}
	var problems []Problem
	for _, v := range g.vertices {
		for _, err := range v.faults {
			problems = append(problems, Problem{v.ID, err, v.Node})
		}
	}
	for _, err := range g.faults {
		problems = append(problems, Problem{Err: err})
	}
	return statements, problems
}
