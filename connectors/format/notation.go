package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// notationOptions are those of every encoding of text.
var notationOptions = []connectors.Option{
	{Name: "null", Doc: "What stands for NULL. Commas separate several spellings."},
	{Name: "decimal_separator", Doc: "What comes before a number's fraction.", OneOf: []string{".", ","}},
	{Name: "thousands_separator", Doc: "What comes between groups of three digits."},
	{Name: "date_order", Doc: "The order of a date's numbers.", OneOf: []string{"dmy", "mdy", "ymd"}},
	{Name: "date_format", Doc: "The pattern of dates, as for to_timestamp."},
	{Name: "timestamp_format", Doc: "The pattern of timestamps, as for to_timestamp."},
	{Name: "timezone", Doc: "The time zone of times that name none."},
	{Name: "epoch_unit", Doc: "What a bare number counts.", OneOf: []string{"s", "ms", "us", "ns", "excel"}},
}

// notation is how a source writes its values. It respells them as SQL would, so that each type keeps one parser.
//
// A value is judged alone, never by its neighbours: what they are depends on where the chunk was cut.
type notation struct {
	nulls   []string
	numbers numberNotation
	times   timeNotation
}

// newNotation takes the options that concern it, and leaves the encoding to refuse unknown ones.
func newNotation(options map[string]string) (*notation, error) {
	given := map[string]string{}
	for _, option := range notationOptions {
		if value, ok := options[option.Name]; ok {
			given[option.Name] = value
		}
	}
	given, err := connectors.Resolve(notationOptions, given)
	if err != nil {
		return nil, err
	}
	n := new(notation)
	if list, ok := given["null"]; ok {
		for spelling := range strings.SplitSeq(list, ",") {
			n.nulls = append(n.nulls, strings.TrimSpace(spelling))
		}
	}
	if n.numbers, err = newNumberNotation(given); err != nil {
		return nil, err
	}
	n.times, err = newTimeNotation(given)
	return n, err
}

// spellsNull reports whether the option lists a value. Spaces around it count only in a column of text.
func (n *notation) spellsNull(kind types.Kind, text string) bool {
	if !isText(kind) {
		text = strings.TrimSpace(text)
	}
	return slices.Contains(n.nulls, text)
}

// respell returns text as a literal of the kind. If that takes rewriting, it is done in the buffer.
func (n *notation) respell(buffer *[]byte, kind types.Kind, text string) (string, error) {
	switch kind {
	case types.Int2, types.Int4, types.Int8:
		return n.numbers.respellInteger(buffer, strings.TrimSpace(text))
	case types.Float4, types.Float8, types.NumericKind:
		return n.numbers.respell(buffer, strings.TrimSpace(text))
	case types.DateKind, types.TimestampKind:
		return n.times.respell(buffer, kind, strings.TrimSpace(text))
	case types.TimestamptzKind:
		literal, err := n.times.respell(buffer, kind, strings.TrimSpace(text))
		if err == nil && types.AmbiguousZone(literal) {
			return "", errAmbiguousZone
		}
		return literal, err
	case types.Bool, types.TimeKind, types.TimetzKind, types.IntervalKind, types.UUIDKind:
		return strings.TrimSpace(text), nil
	}
	return text, nil
}

var (
	zoneOffset = regexp.MustCompile(`^([-+])(0?\d|1[0-5])(?::?([0-5]\d))?$`)
	zoneName   = regexp.MustCompile(`^\pL+(/.+)?$`)
)

// loadZone reads an offset as ISO 8601 does. It refuses POSIX rules such as UTC+2, which count the other way.
func loadZone(name string) (*time.Location, error) {
	if m := zoneOffset.FindStringSubmatch(name); m != nil {
		offset, err := time.ParseDuration(m[1] + m[2] + "h" + cmp.Or(m[3], "0") + "m")
		return types.FixedZone(int64(offset / time.Second)), err
	}
	if zone, err := types.LoadZone(name); err == nil && zoneName.MatchString(name) {
		return zone, nil
	}
	return nil, connectors.InvalidOption("timezone", name,
		"Give a name such as 'Europe/Berlin', or an offset east of Greenwich such as '+02:00'.")
}
