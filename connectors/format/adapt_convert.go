package format

import (
	"math"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/array"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var (
	errLosesFraction = pgerr.New(pgerr.InvalidTextRepresentation, "it is not a whole number").
				Hintf("Declare the column as numeric or double precision.")
	errLosesTime = pgerr.New(pgerr.InvalidDatetimeFormat, "it has a time of day").
			Hintf("Declare the column as timestamp or timestamptz.")
	errTwoReadings = pgerr.New(pgerr.InvalidDatetimeFormat, "the date could be day-first or month-first").
			Hintf("Declare the column as text, and read it with to_date() or to_timestamp() in a view.")
)

// conversion gives a column another type. A value that fails is NULL in the result. It is safe for concurrent use.
type conversion func(*batch.Vector, *kernel.Failures) *batch.Vector

func (first conversion) then(second conversion) conversion {
	return func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		return second(first(v, failures), failures)
	}
}

// newConversion is stricter than a cast: it drops nothing but the digits that a modifier or a float has no room for.
func newConversion(from, to types.Type, zone *time.Location) conversion {
	c := converter{&kernel.Env{Zone: zone}}
	convert := c.between(from.Kind, to.Kind)
	if to.Limited && from != to {
		return convert.then(c.cast(to.Kind, to))
	}
	return convert
}

type converter struct{ env *kernel.Env }

func (c converter) between(from, to types.Kind) conversion {
	switch {
	case from == to || from.IsString() && to.IsString() || from.IsString() && to == types.ByteaKind:
		return func(v *batch.Vector, _ *kernel.Failures) *batch.Vector { return v.As(to) }
	case from == types.ByteaKind && to == types.UUIDKind:
		return c.run(kernel.Strict1(uuidOfBytes), from, to.Type())
	case from == types.ByteaKind && (isText(to) || isDocument(to) || to.IsEnum()), isText(from) && !isText(to):
		return c.parse(to)
	case isDocument(from) && !isDocument(to):
		return c.unwrap(from, to)
	case isDocument(to) && !isDocument(from):
		return c.print(from, jsonb.Encoder).then(c.parse(to))
	case from.IsArray() && to.IsArray():
		return c.elementwise(from, to)
	case from.IsInteger() && to == types.Bool, isFloat(from) && to == types.NumericKind:
		// The casts would take any integer for true, and keep only 15 digits of a float.
		return c.print(from, codec.TextPrinter).then(c.parse(to))
	case to.IsInteger() && (isFloat(from) || from == types.NumericKind):
		return c.onlyWhole(from).then(c.cast(from, to.Type()))
	case to == types.DateKind && isTime(from):
		return c.between(from, types.TimestampKind).then(c.run(kernel.Strict1(wholeDay), types.TimestampKind, to.Type()))
	case to == types.TimeKind:
		return mismatch(from, to)
	}
	return c.cast(from, to.Type())
}

func isFloat(k types.Kind) bool { return k == types.Float4 || k == types.Float8 }

// cast converts as INSERT would.
func (c converter) cast(from types.Kind, to types.Type) conversion {
	cast, ok := functions.ResolveCast(from, to.Kind, kernel.Assignment)
	if !ok {
		return mismatch(from, to.Kind)
	}
	return c.run(cast.Overload, from, to)
}

// run binds a kernel anew for each column, because a kernel belongs to one goroutine.
func (c converter) run(overload kernel.Overload, from types.Kind, to types.Type) conversion {
	call := kernel.Call{Env: c.env, Args: []types.Type{from.Type()}, Result: to}
	return func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		return overload.Bind(call)([]*batch.Vector{v}, v.Len, failures).As(to.Kind)
	}
}

func (c converter) elementwise(from, to types.Kind) conversion {
	fromElement, _ := from.Element()
	toElement, _ := to.Element()
	convert := c.between(fromElement, toElement)
	each := kernel.Overload{Args: []types.Kind{fromElement}, Result: toElement, Bind: func(kernel.Call) kernel.Kernel {
		return func(args []*batch.Vector, _ int, failures *kernel.Failures) *batch.Vector {
			return convert(args[0], failures)
		}
	}}
	return c.run(array.Elementwise(kernel.Cast{Overload: each}).Overload, from, to.Type())
}

// eachValue makes a conversion of a function that appends one value that is not NULL, or nothing if it fails.
func eachValue(to types.Kind, convert func(into *batch.Builder, v *batch.Vector, row int) error) conversion {
	return func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		into := batch.NewBuilder(to, v.Len)
		for row := range v.Len {
			if v.IsNull(row) {
				into.AppendNull()
			} else if err := convert(into, v, row); err != nil {
				into.AppendNull()
				failures.Add(row, err)
			}
		}
		return into.Finish()
	}
}

func mismatch(from, to types.Kind) conversion {
	err := pgerr.New(pgerr.DatatypeMismatch, "its type is %s, which cannot become %s", from, to).
		Hintf("Declare the column as %s, and convert it in a view.", from)
	return eachValue(to, func(*batch.Builder, *batch.Vector, int) error { return err })
}

func (c converter) print(from types.Kind, newPrinter func(types.Kind, *time.Location) codec.Printer) conversion {
	return func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		printer := newPrinter(from, c.env.Zone)
		return eachValue(types.Text, func(into *batch.Builder, v *batch.Vector, row int) error {
			into.Commit(printer(into.Buffer(), v, row))
			return nil
		})(v, failures)
	}
}

func (c converter) parse(to types.Kind) conversion {
	parse, dated := codec.TextParser(to.Type(), c.env.Zone), isTime(to)
	return eachValue(to, func(into *batch.Builder, v *batch.Vector, row int) error {
		if dated && types.AmbiguousDate(v.StringAt(row)) {
			return errTwoReadings
		}
		return parse(into, v.StringAt(row))
	})
}

// unwrap reads a document as a scalar or an array. A string stands for its content, and a null for NULL.
func (c converter) unwrap(from, to types.Kind) conversion {
	element, isArray := to.Element()
	spell := eachValue(types.Text, func(into *batch.Builder, v *batch.Vector, row int) error {
		switch document := v.At(row); {
		case string(document) == "null":
			into.AppendNull()
		case document[0] == '"':
			text, err := appendUnescaped(into.Buffer(), document[1:len(document)-1])
			if err != nil {
				return err
			}
			into.Commit(text)
		case document[0] == '[' && isArray && !isDocument(element):
			into.Commit(appendBraced(into.Buffer(), document))
		default:
			into.AppendBytes(document)
		}
		return nil
	})
	return c.between(from, types.JSONBKind).then(spell).then(c.between(types.Text, to))
}

// appendBraced respells a jsonb array as an SQL one. What is quoted in the one is quoted in the other.
func appendBraced(dst, document []byte) []byte {
	for i := 0; i < len(document); i++ {
		switch b := document[i]; b {
		case '[', ']':
			dst = append(dst, b+'{'-'[')
		case '"':
			start := i + 1
			for i = start; document[i] != '"'; i++ {
				if document[i] == '\\' {
					i++
				}
			}
			content, _ := appendUnescaped(nil, document[start:i]) // the escapes of jsonb are valid
			dst = append(dst, '"')
			for _, b := range content {
				if b == '"' || b == '\\' {
					dst = append(dst, '\\')
				}
				dst = append(dst, b)
			}
			dst = append(dst, '"')
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

func (c converter) onlyWhole(kind types.Kind) conversion {
	check := map[types.Kind]kernel.Overload{
		types.Float4:      kernel.Strict1(wholeFloat[float32]),
		types.Float8:      kernel.Strict1(wholeFloat[float64]),
		types.NumericKind: kernel.Strict1(wholeNumeric),
	}
	return c.run(check[kind], kind, kind.Type())
}

func wholeFloat[T types.Float](x T) (T, error) {
	if math.Trunc(float64(x)) != float64(x) {
		return 0, errLosesFraction
	}
	return x, nil
}

func wholeNumeric(n types.Numeric) (types.Numeric, error) {
	if n.Scale() > 0 && n.Trunc(0).Compare(n) != 0 {
		return types.Numeric{}, errLosesFraction
	}
	return n, nil
}

func wholeDay(t types.Timestamp) (types.Date, error) {
	if t.IsFinite() && t%types.MicrosPerDay != 0 {
		return 0, errLosesTime
	}
	return t.Date(), nil
}

func uuidOfBytes(b types.Bytea) (types.UUID, error) {
	if len(b) == len(types.UUID{}) {
		return types.UUID([]byte(b)), nil
	}
	return types.ParseUUID(string(b))
}
