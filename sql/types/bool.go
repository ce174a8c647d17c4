package types

import (
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// ParseBool reads true, yes, on, 1 or their opposites, in any case and cut to any unambiguous prefix.
func ParseBool(s string) (bool, error) {
	word := strings.Trim(s, " \t\n\v\f\r")
	abbreviates := func(full string, least int) bool {
		return least <= len(word) && len(word) <= len(full) && strings.EqualFold(word, full[:len(word)])
	}
	switch {
	case abbreviates("true", 1), abbreviates("yes", 1), abbreviates("on", 2), word == "1":
		return true, nil
	case abbreviates("false", 1), abbreviates("no", 1), abbreviates("off", 2), word == "0":
		return false, nil
	}
	return false, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type boolean: "%s"`, s)
}
