package pipeline

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// graph is a spec with its edges followed.
type graph struct {
	vertices []*vertex
	byID     map[string]*vertex
	// byName has the vertices by the names that queries read them by.
	byName map[Relation]*vertex
	// faults are those of no one node.
	faults []*pgerr.Error
}

type vertex struct {
	*Node
	name   Relation
	inputs []*vertex
	leader *vertex
	faults []*pgerr.Error
	// miswired is set if the inputs are not as the type needs them.
	miswired bool
	sound    bool
}

func (v *vertex) fail(err *pgerr.Error) { v.faults = append(v.faults, err) }

func (v *vertex) needs() []*vertex {
	if v.leader == nil {
		return v.inputs
	}
	return append(slices.Clip(v.inputs), v.leader)
}

func connect(s *Spec) *graph {
	g := &graph{byID: map[string]*vertex{}, byName: map[Relation]*vertex{}}
	for _, n := range s.Nodes {
		g.add(&vertex{Node: n, name: n.relation()})
	}
	for _, e := range s.Edges {
		g.addEdge(e)
	}
	for _, w := range s.WaitFor {
		g.addWait(w)
	}
	for _, v := range g.vertices {
		v.countInputs()
	}
	return g
}

func (g *graph) add(v *vertex) {
	g.vertices = append(g.vertices, v)
	switch {
	case v.ID == "":
		v.fail(invalid("it has no id"))
	case g.byID[v.ID] != nil:
		v.fail(pgerr.New(pgerr.DuplicateObject, "another node has the id %q", v.ID))
	default:
		g.byID[v.ID] = v
	}
	switch other := g.byName[v.name]; {
	case other == nil:
		g.byName[v.name] = v
	case v.name.Name != "" && (v.Props.Relation == "" || other.Props.Relation == ""):
		v.fail(pgerr.New(pgerr.DuplicateObject, "node %q also has the name %s", other.ID, v.name))
	}
}

func (g *graph) addEdge(e Edge) {
	switch from, to := g.byID[e.From], g.byID[e.To]; {
	case from == nil && to == nil:
		g.faults = append(g.faults, missing("there is an edge from %q to %q, and neither is a node", e.From, e.To))
	case from == nil:
		to.miswired = true
		to.fail(missing("it has an edge from %q, which is not a node", e.From))
	case to == nil:
		from.fail(missing("it has an edge to %q, which is not a node", e.To))
	case slices.Contains(to.inputs, from):
		to.fail(invalid("it has the edge from %q twice", e.From).
			Hintf(`To read a node twice, give it one edge and write the query as "sql".`))
	default:
		to.inputs = append(to.inputs, from)
		if from.Type == Sink {
			from.fail(invalid("a sink has no output, but it has an edge to %q", e.To))
		}
	}
}

func (g *graph) addWait(w Wait) {
	switch sink, leader := g.byID[w.Sink], g.byID[w.After]; {
	case sink == nil:
		g.faults = append(g.faults, missing("waitFor has the sink %q, which is not a node", w.Sink))
	case leader == nil:
		sink.fail(missing("it waits for %q, which is not a node", w.After))
	case sink.Type != Sink:
		sink.fail(invalid("it waits for %q, but only a sink can wait", w.After))
	case leader.Type != Sink:
		sink.fail(invalid("it waits for %q, which is not a sink", w.After))
	case sink.leader != nil:
		sink.fail(invalid("it waits for both %q and %q", sink.leader.ID, w.After).
			Hintf("A sink waits for one other, which may wait for a third."))
	default:
		sink.leader = leader
	}
}

func missing(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, format, args...)
}

func (v *vertex) countInputs() {
	var err *pgerr.Error
	switch n := len(v.inputs); {
	case v.miswired: // the edge that leads nowhere has been reported
	case v.Type == Source && n > 0:
		err = invalid("a source takes no input, but it has %d", n)
	case (v.Type == Mapper || v.Type == Sink) && n != 1:
		err = invalid("a %s takes exactly one input, but it has %d", v.Type, n)
		if n > 1 {
			err = err.Hintf("A fusion combines several inputs.")
		}
	case v.Type == Fusion && n < 2:
		err = invalid("a fusion takes two or more inputs, but it has %d", n)
	case v.Type == Fusion && v.Props.Join != "" && n > 2:
		err = invalid("a join takes exactly two inputs, but it has %d", n).Hintf(`Write the query as "sql".`)
	}
	if err != nil {
		v.miswired = true
		v.fail(err)
	}
}

// sorted returns each vertex after those that it needs, and otherwise in the spec's order. It finds the cycles as
// Tarjan's strongly connected components, since a plain search would miss some of the vertices on them.
func (g *graph) sorted() (order []*vertex) {
	var stack []*vertex
	depth, done := map[*vertex]int{}, map[*vertex]bool{}
	var visit func(v *vertex) int
	visit = func(v *vertex) int {
		if done[v] {
			return len(g.vertices)
		}
		if d, ok := depth[v]; ok {
			return d
		}
		depth[v] = len(stack)
		stack = append(stack, v)
		low := depth[v]
		for _, u := range v.needs() {
			low = min(low, visit(u))
		}
		if low == depth[v] {
			component := stack[low:]
			for _, u := range component {
				done[u] = true
			}
			if len(component) > 1 || slices.Contains(v.needs(), v) {
				reportCycles(component)
			}
			order, stack = append(order, component...), stack[:low]
		}
		return low
	}
	for _, v := range g.vertices {
		visit(v)
	}
	return order
}

// maxCycle bounds the work and the text for a component, both of which grow with its square.
const maxCycle = 100

func reportCycles(component []*vertex) {
	for _, v := range component {
		if len(component) > maxCycle {
			v.fail(pgerr.New(pgerr.InvalidRecursion, "it is on a cycle among %d nodes", len(component)))
			continue
		}
		what := "a cycle"
		if v.leader != nil && slices.Contains(component, v.leader) {
			what = "a cycle of waitFor"
		}
		v.fail(pgerr.New(pgerr.InvalidRecursion, "it is on %s: %s", what, strings.Join(cycleThrough(v), " -> ")))
	}
}

// cycleThrough returns the IDs along a shortest cycle, in the direction that rows flow. There must be one.
func cycleThrough(start *vertex) []string {
	next := map[*vertex]*vertex{}
	for queue := []*vertex{start}; next[start] == nil; queue = queue[1:] {
		for _, u := range queue[0].needs() {
			if next[u] == nil {
				next[u], queue = queue[0], append(queue, u)
			}
		}
	}
	ids := []string{start.ID}
	for v := next[start]; v != start; v = next[v] {
		ids = append(ids, v.ID)
	}
	return append(ids, start.ID)
}
