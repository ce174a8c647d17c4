package settings

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// parser acts on a value and returns its canonical text.
type parser func(v *Values, value string) (string, error)

var errInvalid = errors.New("invalid value")

func anyText(_ *Values, value string) (string, error) { return value, nil }

// only accepts the values under which Millrace's one behaviour is what PostgreSQL's would be.
func only(allowed ...string) parser {
	return func(_ *Values, value string) (string, error) {
		if value = strings.ToLower(value); !slices.Contains(allowed, value) {
			return "", unsupportedValue(allowed)
		}
		return value, nil
	}
}

// unsupportedValue lists what would have been accepted.
type unsupportedValue []string

func (u unsupportedValue) Error() string {
	return cmp.Or(strings.Join(u, ", "), "only empty")
}

func restrictedKinds(v *Values, value string) (string, error) {
	v.RestrictsViews, v.RestrictsSources = false, false
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		switch word = strings.TrimSpace(word); {
		case word == "view":
			v.RestrictsViews = true
		case word == "foreign-table":
			v.RestrictsSources = true
		case strings.TrimSpace(value) != "":
			return "", errInvalid
		}
	}
	return value, nil
}

func checkBodies(v *Values, value string) (string, error) {
	v.DefersBodies = value == "off"
	return value, nil
}

func clientEncoding(_ *Values, value string) (string, error) {
	switch strings.ToUpper(strings.NewReplacer("-", "", "_", "", "'", "").Replace(value)) {
	case "UTF8", "UNICODE":
		return "UTF8", nil
	case "SQLASCII": // which asks for no conversion
		return "SQL_ASCII", nil
	}
	return "", pgerr.Unsupported("the client encoding %q", value).Hintf("Use UTF8.")
}

func dateStyle(_ *Values, value string) (string, error) {
	for word := range strings.SplitSeq(strings.ToUpper(value), ",") {
		if word = strings.TrimSpace(word); word != "ISO" && word != "MDY" && word != "US" {
			return "", pgerr.Unsupported("DateStyle = %q", value).Hintf("It can be ISO, MDY.")
		}
	}
	return "ISO, MDY", nil
}

func minMessages(v *Values, value string) (string, error) {
	v.Quiet, v.Silent = value == "warning" || value == "error", value == "error"
	return value, nil
}

// Isolation is an isolation level, as SHOW spells it.
type Isolation string

// The levels. As in PostgreSQL, the first acts as the second.
const (
	ReadUncommitted Isolation = "read uncommitted"
	ReadCommitted   Isolation = "read committed"
	RepeatableRead  Isolation = "repeatable read"
	Serializable    Isolation = "serializable"
)

// ParseIsolation reads a level in either case.
func ParseIsolation(text string) (Isolation, error) {
	switch level := Isolation(strings.ToLower(text)); level {
	case ReadUncommitted, ReadCommitted, RepeatableRead, Serializable:
		return level, nil
	}
	return "", pgerr.New(pgerr.InvalidParameterValue, "invalid isolation level %q", text)
}

func defaultIsolation(v *Values, value string) (_ string, err error) {
	v.Isolation, err = ParseIsolation(value)
	return string(v.Isolation), err
}

func defaultReadOnly(v *Values, value string) (string, error) {
	v.ReadOnly = value == "on"
	return value, nil
}

// OnOff spells a boolean parameter.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

var (
	durationSyntax = regexp.MustCompile(`^\s*(\d{1,9}(?:\.\d*)?)\s*(us|ms|s|min|h|d|)\s*$`)
	durationUnits  = []struct {
		name string
		size time.Duration
	}{
		{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second},
		{"ms", time.Millisecond}, {"", time.Millisecond}, {"us", time.Microsecond},
	}
)

func duration(field func(*Values) *time.Duration) parser {
	return func(v *Values, value string) (string, error) {
		d, err := parseDuration(value)
		if err != nil {
			return "", err
		}
		*field(v) = d
		return DurationText(d), nil
	}
}

func parseDuration(value string) (time.Duration, error) {
	match := durationSyntax.FindStringSubmatch(value)
	if match == nil {
		return 0, errInvalid
	}
	amount, _ := strconv.ParseFloat(match[1], 64) // the syntax admits only numbers
	for _, unit := range durationUnits {
		if unit.name == match[2] {
			amount *= float64(unit.size)
		}
	}
	if amount > float64(math.MaxInt32*time.Millisecond) {
		return 0, errInvalid
	}
	return time.Duration(amount).Round(time.Millisecond), nil
}

// DurationText spells a duration in the largest unit that divides it.
func DurationText(d time.Duration) string {
	for _, unit := range durationUnits {
		if d > 0 && d%unit.size == 0 {
			return strconv.Itoa(int(d/unit.size)) + unit.name
		}
	}
	return "0"
}

var pathElement = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s,"]+))\s*(?:,|$)`)

func searchPath(v *Values, value string) (string, error) {
	v.SearchPath = nil
	for rest := strings.TrimSpace(value); rest != ""; {
		match := pathElement.FindStringSubmatch(rest)
		if match == nil {
			return "", errInvalid
		}
		v.SearchPath = append(v.SearchPath, strings.ReplaceAll(match[1], `""`, `"`)+strings.ToLower(match[2]))
		rest = rest[len(match[0]):]
	}
	return value, nil
}

func timeZone(v *Values, value string) (_ string, err error) {
	if v.Zone, err = types.LoadZone(value); err != nil {
		return "", err
	}
	return v.Zone.String(), nil
}
