package pgerr

import "strings"

// Suggest hints at the candidate that name is most likely a misspelling of, if any is close.
func (e Error) Suggest(name string, candidates []string) *Error {
	best, bound := "", len(name)/2+1
	for _, candidate := range candidates {
		if d := editDistance(strings.ToLower(name), strings.ToLower(candidate)); d < bound {
			best, bound = candidate, d
		}
	}
	if best == "" {
		return &e
	}
	return e.Hintf("Perhaps you meant %q.", best)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
