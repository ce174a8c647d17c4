package slt

import (
	"fmt"
	"slices"
)

const (
	// contextLines is how many equal lines are shown on each side of a difference, and maxDiffLines how many in all.
	contextLines = 3
	maxDiffLines = 100
	// maxCells bounds the table that finds the shortest difference. Beyond it, a longer one is shown.
	maxCells = 1 << 22
)

// diff returns lines marked with - if only expected, + if only got, and a space if both.
func diff(expected, got []string) (shown []string) {
	edits := editsBetween(expected, got)
	differs := func(edit string) bool { return edit[0] != ' ' }
	for i, edit := range edits {
		switch near := edits[max(i-contextLines, 0):min(i+contextLines+1, len(edits))]; {
		case len(shown) >= maxDiffLines:
			return append(shown, fmt.Sprintf("  ... and %d more lines", len(edits)-i))
		case slices.ContainsFunc(near, differs):
			shown = append(shown, edit)
		case len(shown) == 0 || shown[len(shown)-1] != "  ...":
			shown = append(shown, "  ...")
		}
	}
	return shown
}

func editsBetween(a, b []string) (edits []string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		edits, a, b = append(edits, "  "+a[0]), a[1:], b[1:]
	}
	common := commonLengths(a, b)
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			edits, i, j = append(edits, "  "+a[i]), i+1, j+1
		case j == len(b), i < len(a) && common != nil && common[i+1][j] >= common[i][j+1],
			i < len(a) && common == nil && a[i] < b[j]: // as in a merge, since most long answers are sorted
			edits, i = append(edits, "- "+a[i]), i+1
		default:
			edits, j = append(edits, "+ "+b[j]), j+1
		}
	}
	return edits
}

// commonLengths returns the length of the longest common subsequence of each a[i:] and b[j:], or nil if they are too
// long for that.
func commonLengths(a, b []string) [][]int32 {
	if len(a)*len(b) > maxCells {
		return nil
	}
	common := make([][]int32, len(a)+1)
	for i := len(a); i >= 0; i-- {
		common[i] = make([]int32, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	return common
}
