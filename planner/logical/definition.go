package logical

// Definition is a plan that is computed once, however many Refs read it. Unlike a node it is changed in
// place, so that the optimizer keeps it shared.
type Definition struct {
	Root   Node
	cached *definitionProperties
}

// definitionProperties are remembered, or a chain of definitions that each read the last twice would take
// exponential time.
type definitionProperties struct {
	appendOnly bool
	keys       [][]int
	free       []Column
	timings    []Timing
}

// SetRoot replaces the plan with one that means the same.
func (d *Definition) SetRoot(root Node) { d.Root, d.cached = root, nil }

func (d *Definition) properties() *definitionProperties {
	if d.cached == nil {
		d.cached = &definitionProperties{AppendOnly(d.Root), Keys(d.Root), Free(d.Root), Timings(d.Root)}
	}
	return d.cached
}

// Ref reads the Sources columns of a definition as its Output.
type Ref struct {
	Definition      *Definition
	Sources, Output []Column
}

// Share returns a node that stands for n, under the same columns, and may occur many times.
func Share(n Node) *Ref { return &Ref{&Definition{Root: n}, n.Columns(), n.Columns()} }

// Again returns another reference, under fresh columns.
func (n *Ref) Again(ids *IDs) *Ref { return &Ref{n.Definition, n.Sources, ids.Copy(n.Output)} }

func (n *Ref) Columns() []Column             { return n.Output }
func (n *Ref) Inputs() []Node                { return nil }
func (n *Ref) Rebuild([]Node, rewriter) Node { return n }

// Definitions returns those that a plan reads, directly or not, each after those that it reads itself.
func Definitions(root Node) (found []*Definition) {
	var visit func(Node)
	seen := map[*Definition]bool{}
	visit = func(n Node) {
		if ref, ok := n.(*Ref); ok && !seen[ref.Definition] {
			seen[ref.Definition] = true
			Walk(ref.Definition.Root, visit)
			found = append(found, ref.Definition)
		}
	}
	Walk(root, visit)
	return found
}

// WalkAll is Walk over a plan and its definitions.
func WalkAll(root Node, visit func(Node)) {
	Walk(root, visit)
	for _, d := range Definitions(root) {
		Walk(d.Root, visit)
	}
}

// Contains reports whether any node of a plan or its definitions matches.
func Contains(root Node, match func(Node) bool) (found bool) {
	WalkAll(root, func(n Node) { found = found || match(n) })
	return found
}
