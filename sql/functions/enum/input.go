package enum

import (
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Parser returns the text parser of an enum type, or of an array of one, for a session. With none, it follows the
// published labels as they change.
func Parser(k types.Kind, session any) codec.Parser {
	s, ok := session.(Session)
	if !ok {
		return codec.TextParser(k.Type(), nil)
	}
	values := s.EnumValues(k)
	return codec.EnumParser(k, func(label string) (types.Enum, error) {
		value, err := values.Parse(label)
		if err != nil {
			return "", err
		}
		return value, s.CheckEnumValue(k, value)
	})
}

// InputVolatility is that of a cast to an enum, whose labels can change. A view can have one all the same, because
// no change is let through that would alter what the cast has made of the view's rows.
const InputVolatility = kernel.Stable
