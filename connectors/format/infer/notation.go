package infer

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/types"
)

// chooseNotation proposes the options that values call for. Each is for the whole source, and so must suit every field.
func (in *inference) chooseNotation(fields []field) {
	if !in.gives("null") {
		in.chooseNulls(fields)
	}
	r := in.reader(nil)
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i] = r.withoutNulls(f)
	}
	if !in.gives("decimal_separator") && !in.gives("thousands_separator") {
		in.chooseSeparators(fields)
	}
	if !in.gives("date_order") && !in.gives("date_format") && !in.gives("timestamp_format") {
		in.chooseDateOrder(fields)
	}
}

var nullShape = regexp.MustCompile(`^(?i)(|-|n/?a|null|none|\\N|#N/A)$`)

// chooseNulls takes a word for NULL only where it stands among values that are not text.
func (in *inference) chooseNulls(fields []field) {
	r, spellings := in.reader(nil), map[string]bool{}
	isNull := func(v value) bool { return nullShape.MatchString(v.text) }
	for _, f := range fields {
		rest := field{values: slices.DeleteFunc(slices.Clone(f.values), isNull)}
		if len(rest.values) == len(f.values) || len(rest.values) == 0 {
			continue
		}
		kind, _ := r.kindOf(rest)
		if kind == types.JSONBKind || kind == types.Text && !r.isTime(rest) && (!rest.isNumber() || rest.all(isQuoted)) {
			continue
		}
		for _, v := range f.values {
			if isNull(v) {
				spellings[v.text] = true
			}
		}
	}
	if len(spellings) > 0 {
		words := slices.Sorted(maps.Keys(spellings))
		in.FormatOptions["null"] = strings.Join(words, ",")
		in.notef(`In every column, "%s" is read as NULL.`, strings.Join(words, `" or "`))
	}
}

// separators lists the ways of writing numbers. The first needs no option.
var separators = []map[string]string{
	nil,
	{"decimal_separator": ","},
	{"thousands_separator": ","},
	{"thousands_separator": "."},
	{"thousands_separator": " "},
	{"thousands_separator": "'"},
	{"thousands_separator": " ", "decimal_separator": ","},
	{"thousands_separator": "'", "decimal_separator": ","},
}

// chooseSeparators takes the way that reads the most fields, unless another reads as many and gives other numbers.
func (in *inference) chooseSeparators(fields []field) {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return !f.isNumber() || f.all(isQuoted) || f.allMatch(dateShape)
	})
	var chosen map[string]string
	var best [][]string
	for _, options := range separators {
		var read [][]string
		r := in.reader(options)
		for _, f := range fields {
			if numbers, refusal := r.read(f, types.NumericKind); refusal == "" {
				read = append(read, numbers)
			}
		}
		switch {
		case options == nil && len(read) == len(fields):
			return
		case len(read) > len(best):
			chosen, best = options, read
		case len(read) == len(best) && !slices.EqualFunc(read, best, slices.Equal):
			chosen = nil
		}
	}
	maps.Copy(in.FormatOptions, chosen)
}

var dayAndMonth = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d{4}\b`)

// chooseDateOrder goes by the dates that have only one reading, if they agree.
func (in *inference) chooseDateOrder(fields []field) {
	shown := map[string]string{}
	for _, f := range fields {
		if !f.allMatch(dateShape) {
			continue
		}
		for _, v := range f.values {
			parts := dayAndMonth.FindStringSubmatch(v.text)
			for i, order := range []string{"dmy", "mdy"} {
				if parts != nil && exceedsMonths(parts[i+1]) {
					shown[order] = parts[0]
				}
			}
		}
	}
	for order, date := range shown {
		if len(shown) == 1 {
			in.FormatOptions["date_order"] = order
			in.notef("Dates are read in the order %s, as %s must be.", order, date)
		}
	}
}

func exceedsMonths(digits string) bool {
	n, _ := strconv.Atoi(digits) // the pattern has vouched for them
	return n > types.MonthsPerYear
}
