// Package regex matches PostgreSQL's advanced regular expressions, less back references and lookaround.
//
// Go's regexp would give other answers. It takes the first match that a backtracking search would find. In
// PostgreSQL the pattern as a whole is greedy or not, which settles the match, and only then is the match
// shared among the parts, each taking the most or the least that leaves the rest a match. This package works
// in those two steps. Both scan with deterministic automata, built lazily in bounded memory, so a warm pattern
// costs a table lookup for each byte and allocates nothing. Literal text in the pattern spares most of the scan.
//
// Positions are byte offsets. A Regexp holds its current search, so it belongs to one goroutine.
package regex

import "strings"

// Options change how a pattern is read. The zero value is the default.
type Options struct {
	foldCase, literal, expanded bool
	// lineStops keeps . and [^x] from matching a newline, and lineAnchors lets ^ and $ match beside one.
	lineStops, lineAnchors bool
	// foreign asks for one of the older syntaxes.
	foreign bool
}

// Set applies an option's letter, and reports whether there is such an option.
func (o *Options) Set(letter rune) bool {
	switch letter {
	case 'c', 'i':
		o.foldCase = letter == 'i'
	case 't', 'x':
		o.expanded = letter == 'x'
	case 'm', 'n', 'p', 's', 'w':
		o.lineStops, o.lineAnchors = strings.ContainsRune("mnp", letter), strings.ContainsRune("mnw", letter)
	case 'q':
		o.literal = true
	case 'b', 'e':
		o.foreign = true
	default:
		return false
	}
	return true
}

// Span locates a part of the text. Both ends are negative for a group that took no part in the match.
type Span struct{ Start, End int }

// Regexp is a compiled pattern.
type Regexp struct {
	// root is the pattern. The others let any text come before it, or after it.
	root, preceded, followed *node
	landmark                 landmark
	cache                    cache

	text string
	// from is where the next match may begin.
	from int
	// pending has, once the text is scanned, the positions where a match begins, last first.
	scanned bool
	pending []int
	// spans has the current match and then, once they are asked for, its groups.
	spans     []Span
	dissected bool
	// ends and beginnings are scratch space.
	ends, beginnings []int
}

// Compile parses a pattern.
func Compile(pattern string, options Options) (*Regexp, error) {
	if len(pattern) > maxCost {
		return nil, errTooComplex
	}
	p := parser{Options: options, rest: pattern}
	root := p.pattern()
	if root.cost >= maxCost {
		p.fail(errTooComplex)
	}
	if p.err != nil {
		return nil, p.err
	}
	anything := repeat(character(func(rune) bool { return true }), 0, unbounded)
	return &Regexp{
		root: root, preceded: compose(opSequence, anything, root), followed: compose(opSequence, root, anything),
		landmark: landmarkOf(root), spans: make([]Span, 1+p.groups),
	}, nil
}

// Groups counts the capturing parentheses.
func (re *Regexp) Groups() int { return len(re.spans) - 1 }

// Matches reports whether the pattern matches anywhere in the text.
func (re *Regexp) Matches(text string) bool {
	earliest, _, found := re.landmark.locate(text, 0)
	if !found {
		return false
	}
	re.ends = re.forward(re.preceded).ends(re.ends[:0], text, earliest, len(text), true)
	return len(re.ends) > 0
}

// Search starts to look for matches from a position on. Constraints still see the text before it.
func (re *Regexp) Search(text string, from int) { re.text, re.from, re.scanned = text, from, false }

// maxGuesses bounds the positions that are tried one by one, each of which may read the rest of the text.
const maxGuesses = 4

// Next moves to the next match that does not overlap the last, if there is one. It tries the first few places that the
// landmark allows, and only if they fail scans the text for all beginnings.
func (re *Regexp) Next() bool {
	if !re.scanned {
		start, at, found := re.landmark.locate(re.text, re.from)
		if !found {
			return false
		}
		for guesses := 0; guesses < maxGuesses && start <= at; guesses++ {
			if re.matchAt(start) {
				return true
			}
			start = re.after(start)
		}
		re.pending = re.backward(re.followed).beginnings(re.pending[:0], re.text, len(re.text), start)
		re.scanned = true
	}
	for len(re.pending) > 0 {
		start := re.pending[len(re.pending)-1]
		if re.pending = re.pending[:len(re.pending)-1]; start >= re.from {
			return re.matchAt(start)
		}
	}
	return false
}

// matchAt moves to the match that begins at a position, if one does.
func (re *Regexp) matchAt(start int) bool {
	re.ends = re.forward(re.root).ends(re.ends[:0], re.text, start, len(re.text), re.root.prefers == shortest)
	if len(re.ends) == 0 {
		return false
	}
	end := re.ends[len(re.ends)-1]
	re.spans[0], re.dissected, re.from = Span{start, end}, false, end
	if end == start {
		re.from = re.after(end)
	}
	return true
}

// after returns the position that follows another, even the end of the text.
func (re *Regexp) after(at int) int {
	_, size := runeAfter(re.text, at)
	return at + size
}

// Span locates a group of the current match. Group 0 is all of it.
func (re *Regexp) Span(group int) Span {
	if group > re.Groups() {
		return Span{-1, -1}
	}
	if group > 0 && !re.dissected {
		for i := range re.Groups() {
			re.spans[1+i] = Span{-1, -1}
		}
		re.dissect(re.root, re.spans[0])
		re.dissected = true
	}
	return re.spans[group]
}

// Group returns the text of a group of the current match, if it took part.
func (re *Regexp) Group(group int) (string, bool) {
	span := re.Span(group)
	if span.Start < 0 {
		return "", false
	}
	return re.text[span.Start:span.End], true
}

func (re *Regexp) forward(n *node) *automaton {
	if n.forward == nil {
		n.forward = re.cache.newAutomaton(n, false)
	}
	return n.forward
}

func (re *Regexp) backward(n *node) *automaton {
	if n.backward == nil {
		n.backward = re.cache.newAutomaton(n, true)
	}
	return n.backward
}
