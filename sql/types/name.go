package types

import (
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// MaxNameLength is the most bytes in a value of kind NameKind.
const MaxNameLength = 63

// FitName cuts text to the length of a name, between characters.
func FitName(s string) string {
	if len(s) <= MaxNameLength {
		return s
	}
	end := MaxNameLength
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// ByteCharOf returns the value of kind ByteChar for a byte. That is its text: nothing for 0, and octal beyond ASCII.
func ByteCharOf(b byte) string {
	switch {
	case b == 0:
		return ""
	case b >= utf8.RuneSelf:
		return fmt.Sprintf(`\%03o`, b)
	}
	return string(rune(b))
}

// ByteOfChar returns the byte that some text stands for as a "char": its first, unless it is an octal escape.
func ByteOfChar(s string) byte {
	if len(s) == len(`\000`) && s[0] == '\\' {
		if b, err := strconv.ParseUint(s[1:], 8, 8); err == nil {
			return byte(b)
		}
	}
	if s == "" {
		return 0
	}
	return s[0]
}

var aclItemForm = regexp.MustCompile(`^(\w+|("[^"]*")+)?=([arwdDxtXUCTcsA]\*?)*/(\w+|("[^"]*")+)$`)

// CheckACLItem fails unless text has the form grantee=privileges/grantor.
func CheckACLItem(text string) error {
	if !aclItemForm.MatchString(text) {
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type aclitem: "%s"`, text)
	}
	return nil
}
