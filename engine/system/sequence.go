package system

import "github.com/millrace-db/millrace/catalog"

var sequenceRelation = describe("a sequence", "last_value:int8 log_cnt:int8 is_called:bool",
	one(func(s Subject, o *catalog.Object) row {
		position := s.Activity.Sequences.Position(o)
		return row{"last_value": position.Last, "log_cnt": int64(0), "is_called": position.Called}
	}))

// OfSequence returns a sequence as a query reads it: a system relation with one row, which says where it stands.
func OfSequence(sequence *catalog.Object) *catalog.Object {
	o := *sequence
	o.Kind, o.Columns = catalog.System, plain(sequenceRelation.columns)
	return &o
}
