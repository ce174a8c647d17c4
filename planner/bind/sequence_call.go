package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/sequence"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// withoutRegclass takes the cast to regclass off a sequence's quoted name, which means the same without it.
func withoutRegclass(name string, args []*pg.Node) []*pg.Node {
	if len(args) == 0 || !sequence.TakesSequence(name) || args[0].GetTypeCast().GetArg().GetAConst().GetSval() == nil {
		return args
	}
	cast := args[0].GetTypeCast()
	if to, _ := builtinName(cast.TypeName.Names, -1); to != "regclass" || cast.TypeName.ArrayBounds != nil {
		return args
	}
	return slices.Concat([]*pg.Node{cast.Arg}, args[1:])
}

// identifySequence replaces a quoted name, as the first argument of a call, by the sequence's identifier, which
// outlasts RENAME. As in PostgreSQL, a value of type text, or a name in a function's body, is looked up at each run.
func (b *Binder) identifySequence(args []*expr.Expr) ([]*expr.Expr, error) {
	if len(args) > 0 && (args[0].Type.Kind == types.Regclass || args[0].Type.Kind == types.OIDKind) {
		return slices.Concat([]*expr.Expr{castTo(args[0], types.Int8)}, args[1:]), nil
	}
	if len(args) == 0 || len(b.inlining.open) > 0 {
		return args, nil
	}
	literal := args[0]
	if literal.Op != expr.Constant || literal.Type.Kind != types.Unknown || literal.IsNullConstant() {
		return args, nil
	}
	o, err := SequenceNamed(b.names, literal.Vector().StringAt(0))
	if err != nil {
		return nil, at(err, int32(literal.Index))
	}
	return slices.Concat([]*expr.Expr{expr.Literal(int64(o.ID))}, args[1:]), nil
}

// SequenceNamed returns the relation of the sequence that some text names.
func SequenceNamed(names Names, text string) (*catalog.Object, error) {
	name, err := parser.ParseRelation(text)
	if err != nil {
		return nil, err
	}
	o, _, err := names.Relation(name)
	if err == nil && o.Sequencing == nil {
		return nil, pgerr.New(pgerr.WrongObjectType, "%q is not a sequence", o.Name)
	}
	return o, err
}

func usesSequence(e *expr.Expr) bool {
	f := e.Function()
	return f != nil && sequence.UsesSequence(f.Name)
}
