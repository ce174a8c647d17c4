package catalogtype

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Parser returns the text parser of a reg kind, or of an array of one, for a session.
func Parser(k types.Kind, session any) codec.Parser {
	element, _ := k.Element()
	return codec.WithElements(k, func(column *batch.Builder, input string) error {
		r, err := types.ParseReg(input)
		if err == nil {
			r, err = Complete(session, element, r)
		}
		if err == nil {
			column.AppendString(string(r))
		}
		return err
	})
}
