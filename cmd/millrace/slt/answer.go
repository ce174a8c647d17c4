package slt

import (
	"crypto/md5"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The sort modes.
const (
	noSort    = "nosort"
	rowSort   = "rowsort"
	valueSort = "valuesort"
)

var sortModes = []string{noSort, rowSort, valueSort}

// How NULL and the empty string are written.
const (
	null  = "NULL"
	empty = "(empty)"
)

var hashed = regexp.MustCompile(`^\d+ values hashing to [0-9a-f]{32}$`)

// answer is a result as a file spells it: some lines for each row.
type answer [][]string

// inRows spells a result with a row on a line, and single spaces.
func inRows(rows [][]*string) (a answer) {
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = spell(value)
		}
		for line := range strings.SplitSeq(strings.Join(cells, " "), "\n") {
			// A blank line would end the record.
			a = append(a, []string{spell(new(normalize(line)))})
		}
	}
	return a
}

func spell(value *string) string {
	switch {
	case value == nil:
		return null
	case *value == "":
		return empty
	}
	return *value
}

func normalize(line string) string { return strings.Join(strings.Fields(line), " ") }

// inValues spells a result as SQLite's files do, with a value on a line, in the form that its column's letter asks for.
func inValues(rows [][]*string, letters string) (a answer) {
	for _, row := range rows {
		lines := make([]string, len(row))
		for i, value := range row {
			if lines[i] = null; value != nil {
				lines[i] = asType(*value, letters[i])
			}
		}
		a = append(a, lines)
	}
	return a
}

var (
	unprintable = regexp.MustCompile(`[^ -~]`)
	decimal     = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?$`)
)

func asType(value string, letter byte) string {
	number := value
	if i := slices.Index([]string{"f", "t"}, value); i >= 0 {
		number = strconv.Itoa(i)
	}
	switch isNumber := decimal.MatchString(number); {
	case letter == 'I' && isNumber:
		exact, _ := new(big.Rat).SetString(number)
		return new(big.Int).Quo(exact.Num(), exact.Denom()).String()
	case letter == 'I':
		return "0"
	case letter == 'R' && isNumber:
		approximate, _ := strconv.ParseFloat(number, 64)
		return strconv.FormatFloat(approximate, 'f', 3, 64)
	}
	return spell(new(unprintable.ReplaceAllString(value, "@")))
}

// answerOf groups lines into rows.
func answerOf(lines []string, width int) answer {
	return slices.Collect(slices.Chunk(lines, max(width, 1)))
}

func (a answer) lines() []string { return slices.Concat(a...) }

func (a answer) sorted() answer {
	return slices.SortedFunc(slices.Values(a), slices.Compare[[]string])
}

// digest returns the line that stands for a long answer.
func (a answer) digest() string {
	lines, sum := a.lines(), md5.New()
	for _, line := range lines {
		fmt.Fprintln(sum, line)
	}
	return fmt.Sprintf("%d values hashing to %x", len(lines), sum.Sum(nil))
}
