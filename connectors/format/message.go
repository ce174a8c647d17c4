package format

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A message shows at most this many bytes of a value, and of a cause that may quote one.
const (
	maxShownValue = 60
	maxShownCause = 200
)

const isoHint = "Write dates as YYYY-MM-DD, or declare the column as text and rearrange it in a view."

var (
	errBareTime = pgerr.New(pgerr.InvalidDatetimeFormat, "a bare number has no unit of time").
			Hintf("Declare the column as bigint, and convert it with to_timestamp(), which takes seconds.")
	errNested = pgerr.New(pgerr.DatatypeMismatch, "it is a JSON array or object").
			Hintf("Declare the column as jsonb.")
	errElement       = pgerr.New(pgerr.InvalidTextRepresentation, "an element is not valid JSON")
	errAmbiguousDate = pgerr.New(pgerr.InvalidDatetimeFormat, "the date could be day-first or month-first").
				Hintf(isoHint)
	errDayFirst = pgerr.New(pgerr.DatetimeFieldOverflow, "day-first dates are not read").Hintf(isoHint)
	errGrouped  = pgerr.New(pgerr.InvalidTextRepresentation, "it has a decimal comma or a thousands separator").
			Hintf("Write it like 1234.5, or declare the column as text and clean it with replace() in a view.")
)

var (
	bareTime = regexp.MustCompile(`^-?\d{9,}(\.\d+)?$`)
	dayFirst = regexp.MustCompile(`^(1[3-9]|2\d|3[01])[-/.](0?[1-9]|1[0-2])[-/.]\d\d`)
	grouped  = regexp.MustCompile(`^[-+]?(\d*,\d+|(\d{1,3}` + groupMark + `)+\d{3}([,.]\d+)?)$`)
)

// groupMark matches what some locale puts between thousands.
const groupMark = `[,.'’ \x{a0}\x{202f}]`

// badValue words the fault for a value that its column's type refused.
func badValue(column types.Column, value string, err error) string {
	cause := pgerr.From(err)
	if len(value) <= maxShownValue {
		cause = diagnose(column.Type.Kind, strings.TrimSpace(value), cause)
	}
	reason := strings.TrimSuffix(cause.Message, `: "`+value+`"`)
	if cause.Code == pgerr.UntranslatableCharacter && cause.Detail != "" {
		reason += ": " + strings.TrimSuffix(cause.Detail, ".")
	}
	message := fmt.Sprintf(`column %q cannot take "%s": %s`,
		column.Name, printable(value, maxShownValue), printable(reason, maxShownCause))
	if cause.Hint != "" {
		message += ". " + cause.Hint
	}
	return message
}

// diagnose replaces a parser's complaint with the habit that explains it, if the value shows one.
func diagnose(kind types.Kind, value string, cause *pgerr.Error) *pgerr.Error {
	switch {
	case isTime(kind) && bareTime.MatchString(value):
		return errBareTime
	case isTime(kind) && dayFirst.MatchString(value):
		return errDayFirst
	case kind.Category() == types.Int8.Category() && cause.Code == pgerr.InvalidTextRepresentation &&
		grouped.MatchString(value):
		return errGrouped
	}
	return cause
}

// missingValue words the fault for a NOT NULL column.
func missingValue(column string, f form) string {
	if f == absent {
		return fmt.Sprintf("column %q is NOT NULL, but the record has no such field", column)
	}
	return fmt.Sprintf("column %q is NOT NULL, but its value is null", column)
}

// printable returns a copy of about the first limit bytes of s, with escapes for what is not printable text.
func printable(s string, limit int) string {
	var b strings.Builder
	for i, r := range s {
		switch {
		case i >= limit:
			return b.String() + "…"
		case r == '\ufffd' && !strings.HasPrefix(s[i:], "\ufffd"):
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
