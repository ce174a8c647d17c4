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

var (
	errNested = pgerr.New(pgerr.DatatypeMismatch, "it is a JSON array or object").
			Hintf("Declare the column as jsonb.")
	errElement = pgerr.New(pgerr.InvalidTextRepresentation, "an element is not valid JSON")
)

// habits are the ways of writing a number that need an option. The first that matches is the one to name.
var habits = []struct {
	shape       *regexp.Regexp
	cause, hint string
}{
	{numberShape(`[1-9]\d{0,2},\d{3}`), "the comma could separate decimals or thousands",
		"Add the option decimal_separator = ',' or thousands_separator = ','."},
	{numberShape(`\d*,\d+([eE][-+]?\d+)?`), "it has a decimal comma", "Add the option decimal_separator = ','."},
	{groupedShape(`,`, `\.`), "it has commas between thousands", "Add the option thousands_separator = ','."},
	{groupedShape(`\.`, `,`), "it has points between thousands", "Add the option thousands_separator = '.'."},
	{groupedShape(`\pZ`, `[.,]`), "it has spaces between thousands", "Add the option thousands_separator = ' '."},
	{groupedShape(`['’]`, `[.,]`), "it has apostrophes between thousands", "Add the option thousands_separator = ''''."},
}

func numberShape(digits string) *regexp.Regexp {
	return regexp.MustCompile(`^[-+−(]?` + digits + `[-)]?$`)
}

func groupedShape(mark, point string) *regexp.Regexp {
	return numberShape(`\d{1,3}(` + mark + `\d{3})+(` + point + `\d+)?`)
}

var nullLike = regexp.MustCompile(`(?i)^(|-+|\?|n/?a|nan|nat|null|none|nil|\\N|#[a-z/0]+[!?]?)$`)

// badValue words the fault for a value that its column's type refused.
func badValue(column types.Column, value string, err error) string {
	cause := pgerr.From(err)
	if len(value) <= maxShownValue {
		cause = diagnose(column.Type.Kind, strings.TrimSpace(value), cause)
	}
	reason := strings.TrimSuffix(cause.Message, `: "`+value+`"`)
	if kind := column.Type.Kind; isTime(kind) || kind.Category() == types.Int8.Category() {
		reason, _, _ = strings.Cut(reason, `: "`) // the parser may have seen another spelling
	}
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
	if nullLike.MatchString(value) && !isText(kind) {
		return pgerr.New(cause.Code, "it is not a value of type %s", kind).
			Hintf("If it stands for NULL, add the option null = '%s'.", value)
	}
	if kind.Category() == types.Int8.Category() && cause.Code == pgerr.InvalidTextRepresentation && cause.Hint == "" {
		for _, habit := range habits {
			if habit.shape.MatchString(value) {
				return pgerr.New(cause.Code, "%s", habit.cause).Hintf("%s", habit.hint)
			}
		}
	}
	if isTime(kind) && cause.Code == pgerr.InvalidDatetimeFormat && strings.HasPrefix(cause.Message, "invalid input") {
		return pgerr.New(cause.Code, "%s", cause.Message).Hintf(PatternHint)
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
