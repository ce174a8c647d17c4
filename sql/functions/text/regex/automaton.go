package regex

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// instruction is a state of Thompson's automaton. It takes a character of its class, or passes if its
// constraint holds, or with neither goes on to all that is next.
type instruction struct {
	class class
	holds constraint
	next  []int32
}

// accepted is the instruction at which a match ends.
const accepted = 0

// state is a set of instructions that the text read so far can lead to.
type state struct {
	// matched says that a match ended before the last character, which a constraint may have had to see.
	matched bool
	// notable is matched, or that no instruction is left. Other states need no attention.
	notable bool
	behind  side
	threads []int32
	ascii   [utf8.RuneSelf]*state
	others  map[rune]*state
}

// automaton reads text in one direction, making the deterministic states that it meets as it goes.
type automaton struct {
	program  []instruction
	entry    int32
	backward bool
	starts   [sides]*state
	states   map[string]*state
	cache    *cache
	visited  []bool
}

// cache bounds the memory in the states of all the automata of a pattern.
type cache struct {
	automata []*automaton
	bytes    int
}

const (
	maxCacheBytes   = 4 << 20
	stateBytes      = 1200
	transitionBytes = 32
)

func (c *cache) charge(bytes int) {
	if c.bytes += bytes; c.bytes > maxCacheBytes {
		for _, a := range c.automata {
			clear(a.starts[:])
			clear(a.states)
		}
		c.bytes = 0
	}
}

func (c *cache) newAutomaton(n *node, backward bool) *automaton {
	a := &automaton{program: []instruction{accepted: {}}, backward: backward, states: map[string]*state{}, cache: c}
	a.entry = a.compile(n, accepted)
	a.visited = make([]bool, len(a.program))
	c.automata = append(c.automata, a)
	return a
}

func (a *automaton) add(i instruction, next ...int32) int32 {
	i.next = next
	a.program = append(a.program, i)
	return int32(len(a.program) - 1)
}

// compile returns the instruction that matches n and goes on to next.
func (a *automaton) compile(n *node, next int32) int32 {
	switch n.op {
	case opCharacter, opConstraint:
		return a.add(instruction{class: n.class, holds: n.holds}, next)
	case opRepeat:
		return a.compileRepeat(n, next)
	case opChoice:
		entries := make([]int32, len(n.parts))
		for i, branch := range n.parts {
			entries[i] = a.compile(branch, next)
		}
		return a.add(instruction{}, entries...)
	}
	for i := range n.parts {
		if !a.backward {
			i = len(n.parts) - 1 - i
		}
		next = a.compile(n.parts[i], next)
	}
	return next
}

func (a *automaton) compileRepeat(n *node, next int32) int32 {
	entry := next
	if n.most == unbounded {
		entry = a.add(instruction{})
		round := a.compile(n.parts[0], entry)
		a.program[entry].next = []int32{round, next}
	}
	for range n.most - n.least {
		entry = a.add(instruction{}, a.compile(n.parts[0], entry), next)
	}
	for range n.least {
		entry = a.compile(n.parts[0], entry)
	}
	return entry
}

func (a *automaton) start(behind rune) *state {
	s := sideOf(behind)
	if a.starts[s] == nil {
		a.starts[s] = a.intern([]int32{a.entry}, s, false)
	}
	return a.starts[s]
}

func (a *automaton) intern(threads []int32, behind side, matched bool) *state {
	key := []byte{byte(behind)}
	if matched {
		key[0] += byte(sides)
	}
	for _, thread := range threads {
		key = binary.AppendUvarint(key, uint64(thread))
	}
	s := a.states[string(key)]
	if s == nil {
		a.cache.charge(stateBytes + 8*len(threads))
		s = &state{matched: matched, notable: matched || len(threads) == 0, behind: behind, threads: threads}
		a.states[string(key)] = s
	}
	return s
}

// step returns the state after a character, and remembers it.
func (a *automaton) step(from *state, r rune) *state {
	if r < utf8.RuneSelf {
		if from.ascii[r] == nil {
			from.ascii[r] = a.follow(from, r)
		}
		return from.ascii[r]
	}
	if from.others == nil {
		from.others = map[rune]*state{}
	}
	to := from.others[r]
	if to == nil {
		a.cache.charge(transitionBytes)
		to = a.follow(from, r)
		from.others[r] = to
	}
	return to
}

func (a *automaton) follow(from *state, r rune) *state {
	before, after := from.behind, sideOf(r)
	if a.backward {
		before, after = after, before
	}
	clear(a.visited)
	var threads []int32
	for pending := slices.Clone(from.threads); len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch i := a.program[at]; {
		case a.visited[at]:
		case i.class != nil:
			if r != endOfText && i.class(r) {
				threads = append(threads, i.next...)
			}
		case i.holds == nil || i.holds(before, after):
			pending = append(pending, i.next...)
		}
		a.visited[at] = true
	}
	slices.Sort(threads)
	return a.intern(slices.Compact(threads), sideOf(r), a.visited[accepted])
}

// ends appends, in rising order, where the matches that begin at from can end, up to limit. It stops at the
// first if that is enough.
func (a *automaton) ends(dst []int, text string, from, limit int, firstOnly bool) []int {
	behind, _ := runeBefore(text, from)
	for at, s := from, a.start(behind); at <= limit; {
		size := 1
		if at < len(text) && text[at] < utf8.RuneSelf && s.ascii[text[at]] != nil {
			s = s.ascii[text[at]]
		} else {
			var r rune
			r, size = runeAfter(text, at)
			s = a.step(s, r)
		}
		if s.notable {
			if s.matched {
				dst = append(dst, at)
			}
			if firstOnly || len(s.threads) == 0 {
				break
			}
		}
		at += size
	}
	return dst
}

// beginnings appends, in falling order, where the matches that end at from can begin, down to limit.
func (a *automaton) beginnings(dst []int, text string, from, limit int) []int {
	behind, _ := runeAfter(text, from)
	for at, s := from, a.start(behind); at >= limit; {
		size := 1
		if at > 0 && text[at-1] < utf8.RuneSelf && s.ascii[text[at-1]] != nil {
			s = s.ascii[text[at-1]]
		} else {
			var r rune
			r, size = runeBefore(text, at)
			s = a.step(s, r)
		}
		if s.notable {
			if s.matched {
				dst = append(dst, at)
			}
			if len(s.threads) == 0 {
				break
			}
		}
		at -= size
	}
	return dst
}

func runeAfter(text string, at int) (r rune, size int) {
	if at == len(text) {
		return endOfText, 1
	}
	return utf8.DecodeRuneInString(text[at:])
}

func runeBefore(text string, at int) (r rune, size int) {
	if at == 0 {
		return endOfText, 1
	}
	return utf8.DecodeLastRuneInString(text[:at])
}
