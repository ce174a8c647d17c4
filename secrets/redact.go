package secrets

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Placeholder is shown where a secret would be.
const Placeholder = "[hidden]"

// urlPassword takes all up to the last @, in case the password has one that was not escaped.
var urlPassword = regexp.MustCompile(`(://[^:/\s,]*:)(\S+)@`)

// HidePassword replaces the password in a URL, and returns that too. It is empty if there is none.
func HidePassword(value string) (shown, password string) {
	match := urlPassword.FindStringSubmatch(value)
	if match == nil {
		return value, ""
	}
	return urlPassword.ReplaceAllString(value, "${1}"+Placeholder+"@"), match[2]
}

// address matches an item of a list that has a scheme, a port or both.
var address = regexp.MustCompile(`^(\w+://(?:.*@)?)?(([\w.-]+|\[[\w:.%]+\])(:\d+)?)(?:/.*)?$`)

// Addresses returns the hosts, with and without their ports, in a URL or a list of servers. An error of the network
// names one of those, and not the whole value.
func Addresses(value string) (parts []string) {
	for item := range strings.SplitSeq(value, ",") {
		if m := address.FindStringSubmatch(strings.TrimSpace(item)); m != nil && m[1]+m[4] != "" {
			parts = append(parts, m[2], m[3])
		}
	}
	return parts
}

// Values lists secrets in clear, so that they can be kept out of what code that does not know them says.
type Values []string

// Redact returns text without the values.
func (v Values) Redact(text string) string {
	for _, value := range v {
		quoted := strconv.Quote(value)
		text = replaceWord(replaceWord(text, value), quoted[1:len(quoted)-1])
	}
	return text
}

// RedactError is Redact for an error, which may be nil. It returns the same error if that gives nothing away.
func (v Values) RedactError(err error) error {
	if err == nil || len(v) == 0 {
		return err
	}
	e := *pgerr.From(err)
	before := e
	e.Message, e.Detail, e.Hint, e.Where = v.Redact(e.Message), v.Redact(e.Detail), v.Redact(e.Hint), v.Redact(e.Where)
	if e == before && v.Redact(err.Error()) == err.Error() {
		return err
	}
	return &e
}

// replaceWord leaves a short value alone where it is part of a longer word: the gaps would spell it out.
func replaceWord(text, value string) string {
	const short = 8
	if value == "" || !strings.Contains(text, value) {
		return text
	}
	if len(value) >= short {
		return strings.ReplaceAll(text, value, Placeholder)
	}
	word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(value, "")) + `($|\W)`)
	return word.ReplaceAllString(text, "${1}"+Placeholder+"${2}")
}
