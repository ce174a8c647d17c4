package regex

import (
	"strings"
	"unicode/utf8"
)

// landmark is text that every match contains, which may be none. Finding it is many times faster than running an
// automaton. Where it is absent nothing matches, and where it is present it tells about where the match begins.
type landmark struct {
	text string
	// lead is the most characters that a match can have before it, or far.
	lead int
	// rare is the offset of the byte that is likely to be the least common.
	rare int
}

// far is a number of characters at which counting stops.
const far = 1 << 8

// landmarkOf returns the longest run of literal characters that is not within a choice or a repetition.
func landmarkOf(root *node) (best landmark) {
	var run strings.Builder
	var lead, passed int
	var walk func(*node)
	walk = func(n *node) {
		switch {
		case n.op == opSequence || n.op == opGroup || n.op == opConstraint:
			for _, part := range n.parts {
				walk(part)
			}
		case n.literal != 0:
			run.WriteRune(n.literal)
			if passed++; run.Len() > len(best.text) {
				best = landmark{text: run.String(), lead: min(lead, far)}
			}
		default:
			run.Reset()
			passed += n.reach()
			lead = passed
		}
	}
	walk(root)
	for i := range len(best.text) {
		if commonness(best.text[i]) < commonness(best.text[best.rare]) {
			best.rare = i
		}
	}
	return best
}

// commonness ranks a byte by a guess at how often prose, URLs and logs have it.
func commonness(c byte) int {
	if c >= utf8.RuneSelf {
		return int(c >> 6 & 1) // many characters begin with the same byte
	}
	return strings.IndexByte(`=,:-"zqjxkvbywgpf9876543210./mucdlhrsnioate `, c)
}

// maxMisses is how often the rare byte may turn up alone before it is taken to be common after all.
const maxMisses = 4

// index is strings.Index, which itself looks for the first byte however common that is.
func (l *landmark) index(text string, from int) int {
	for misses := 0; misses < maxMisses && l.text != "" && from+l.rare < len(text); misses++ {
		skipped := strings.IndexByte(text[from+l.rare:], l.text[l.rare])
		if skipped < 0 {
			return -1
		}
		if from += skipped; strings.HasPrefix(text[from:], l.text) {
			return from
		}
		from++
	}
	if skipped := strings.Index(text[from:], l.text); skipped >= 0 {
		return from + skipped
	}
	return -1
}

// reach returns the most characters that a node can match, or far.
func (n *node) reach() (most int) {
	if n.width != varying {
		return min(n.width, far)
	}
	for _, part := range n.parts {
		if n.op == opChoice {
			most = max(most, part.reach())
		} else {
			most += part.reach()
		}
	}
	if n.op == opRepeat {
		if n.most == unbounded {
			return far
		}
		most *= n.most
	}
	return min(most, far)
}

// locate returns the first position from which a match could begin, and that of the landmark, if it is there.
func (l *landmark) locate(text string, from int) (earliest, at int, found bool) {
	if from > len(text) {
		return 0, 0, false
	}
	if at = l.index(text, from); at < 0 || l.lead == far {
		return from, at, at >= 0
	}
	earliest = at
	for lead := l.lead; lead > 0 && earliest > from; {
		if earliest--; utf8.RuneStart(text[earliest]) {
			lead--
		}
	}
	return earliest, at, true
}
