package settings

import (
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

type parameter struct {
	name, initial string
	reported      bool
	// parse acts on a value and returns its canonical text. It is nil if the parameter is fixed.
	parse func(v *Values, value string) (string, error)
}

var parameters = []parameter{
	{"application_name", "", true, anyText},
	{"client_encoding", "UTF8", true, clientEncoding},
	{"client_min_messages", "notice", false, minMessages},
	{"DateStyle", "ISO, MDY", true, dateStyle},
	{"default_transaction_isolation", "read committed", false, defaultIsolation},
	{"default_transaction_read_only", "off", true, defaultReadOnly},
	{"extra_float_digits", "1", false, only("extra_float_digits", "1", "2", "3")},
	{"idle_in_transaction_session_timeout", "0", false,
		duration(func(v *Values) *time.Duration { return &v.IdleInTransactionTimeout })},
	{"integer_datetimes", "on", true, nil},
	{"IntervalStyle", "postgres", true, only("IntervalStyle", "postgres")},
	{"is_superuser", "on", true, nil},
	{"lock_timeout", "0", false, duration(func(v *Values) *time.Duration { return &v.LockTimeout })},
	{"max_identifier_length", "63", false, nil},
	{RoleParameter, NoRole, false, nil},
	{"search_path", `"$user", public`, false, searchPath},
	{"server_encoding", "UTF8", true, nil},
	{"server_version", "15.0", true, nil},
	{"server_version_num", "150000", false, nil},
	{SessionParameter, "", true, nil},
	{"standard_conforming_strings", "on", true, only("standard_conforming_strings", "on")},
	{"statement_timeout", "0", false, duration(func(v *Values) *time.Duration { return &v.StatementTimeout })},
	{"TimeZone", "UTC", true, timeZone},
}

var errInvalid = errors.New("invalid value")

func anyText(_ *Values, value string) (string, error) { return value, nil }

// only accepts the values under which Millrace's one behaviour is what PostgreSQL's would be.
func only(name string, allowed ...string) func(*Values, string) (string, error) {
	return func(_ *Values, value string) (string, error) {
		if value = strings.ToLower(value); !slices.Contains(allowed, value) {
			return "", pgerr.Unsupported("%s = %q", name, value).Hintf("It can be %s.", strings.Join(allowed, ", "))
		}
		return value, nil
	}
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
	value = strings.ToLower(value)
	levels := []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}
	if !slices.Contains(levels, value) {
		return "", errInvalid
	}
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

func defaultReadOnly(v *Values, value string) (_ string, err error) {
	v.ReadOnly, err = types.ParseBool(value)
	return OnOff(v.ReadOnly), err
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

func duration(field func(*Values) *time.Duration) func(*Values, string) (string, error) {
	return func(v *Values, value string) (string, error) {
		match := durationSyntax.FindStringSubmatch(value)
		if match == nil {
			return "", errInvalid
		}
		amount, _ := strconv.ParseFloat(match[1], 64) // the syntax admits only numbers
		for _, unit := range durationUnits {
			if unit.name == match[2] {
				amount *= float64(unit.size)
			}
		}
		if amount > float64(math.MaxInt32*time.Millisecond) {
			return "", errInvalid
		}
		d := time.Duration(amount).Round(time.Millisecond)
		*field(v) = d
		for _, unit := range durationUnits {
			if d > 0 && d%unit.size == 0 {
				return strconv.Itoa(int(d/unit.size)) + unit.name, nil
			}
		}
		return "0", nil
	}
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
