package regex

type operator uint8

const (
	opCharacter operator = iota
	opConstraint
	opSequence
	opChoice
	opRepeat
	opGroup
)

// greed says which of its possible matches a node prefers.
type greed uint8

const (
	longest greed = 1 << iota
	shortest
	mixed = longest | shortest
)

const (
	unbounded = -1
	varying   = -1
	// maxCost bounds the instructions in all the automata of a pattern.
	maxCost = 1 << 20
)

// node is a part of a pattern.
type node struct {
	op          operator
	parts       []*node
	class       class
	holds       constraint
	least, most int
	group       int
	// literal is the only character of the class, if that is known.
	literal rune

	// prefers is the node's own greed, and within has that of all its parts too.
	prefers, within greed
	// captures says that there are groups to find inside, so that a match must be taken apart.
	captures bool
	// width counts the characters of a match.
	width int
	// size counts the instructions of the node's automaton. cost adds those that take a match apart.
	size, cost int

	forward, backward *automaton
	// remainder is what a repetition has left to match after one round.
	remainder *node
}

func character(c class) *node { return &node{op: opCharacter, class: c, width: 1, size: 1, cost: 1} }

func constrained(c constraint) *node { return &node{op: opConstraint, holds: c, size: 1, cost: 1} }

// compose returns a node with what follows from its parts if each occurs once.
func compose(op operator, parts ...*node) *node {
	n := &node{op: op, parts: parts, size: 1}
	for _, part := range parts {
		if n.prefers == 0 {
			n.prefers = part.prefers
		}
		if n.width == varying || part.width == varying {
			n.width = varying
		} else {
			n.width += part.width
		}
		n.within |= part.within
		n.captures = n.captures || part.captures
		n.size, n.cost = min(n.size+part.size, maxCost), min(n.cost+part.cost, maxCost)
	}
	if !n.captures {
		n.cost = 0
	}
	n.cost += n.size
	return n
}

func (n *node) preferring(g greed) *node {
	if g != 0 {
		n.prefers, n.within = g, n.within|g
	}
	return n
}

func capture(number int, inside *node) *node {
	n := compose(opGroup, inside)
	n.group, n.captures = number, true
	return n
}

func choice(branches []*node) *node {
	if len(branches) == 1 {
		return branches[0]
	}
	n := compose(opChoice, branches...).preferring(longest)
	n.width = varying
	return n
}

// sequence nests atoms in pairs of a head and the rest. Neighbours that capture nothing and agree in greed form
// one head, which takes as much or as little as it can as a whole.
func sequence(atoms []*node) *node {
	var heads []*node
	for len(atoms) > 0 {
		run, within := 0, greed(0)
		for ; run < len(atoms) && !atoms[run].captures && within|atoms[run].within != mixed; run++ {
			within |= atoms[run].within
		}
		head := atoms[0]
		if run > 1 {
			head = compose(opSequence, atoms[:run]...)
		}
		heads, atoms = append(heads, head), atoms[max(run, 1):]
	}
	if len(heads) == 0 {
		return compose(opSequence)
	}
	rest := heads[len(heads)-1]
	for i := len(heads) - 2; i >= 0; i-- {
		rest = compose(opSequence, heads[i], rest)
	}
	return rest
}

// quantify repeats an atom. Only the last round captures, so one that must occur is set apart from the others.
func quantify(atom *node, least, most int, g greed) *node {
	switch {
	case most == 0:
		return compose(opSequence)
	case least == 0 || !atom.captures:
		return repeat(atom, least, most).preferring(g)
	case most == 1:
		return compose(opSequence, atom).preferring(g)
	}
	earlier := repeat(atom, least-1, max(most-1, unbounded)).preferring(g)
	earlier.captures = false
	return compose(opSequence, earlier, atom)
}

func repeat(atom *node, least, most int) *node {
	n := compose(opRepeat, atom)
	n.least, n.most = least, most
	if n.width = min(least*atom.width, maxCost); least != most || atom.width == varying {
		n.width = varying
	}
	n.size = min(max(least+1, most)*(atom.size+1), maxCost)
	if n.cost += n.size; n.captures {
		n.cost += max(most, 0) * n.size
	}
	return n
}
