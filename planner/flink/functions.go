package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// routine is a function of the runner's that takes a call's arguments, and then perhaps one more.
type routine struct {
	name    string
	more    string
	canFail bool
}

// bits stands for the width of an integer result.
const bits = "bits"

func sure(name string, more ...string) routine   { return routine{name, list(more), false} }
func unsure(name string, more ...string) routine { return routine{name, list(more), true} }

// routines has those for each function, by the families of its arguments.
var routines = map[string]routine{
	"+(int,int)": unsure("add", bits), "-(int,int)": unsure("subtract", bits),
	"*(int,int)": unsure("multiply", bits), "/(int,int)": unsure("divide", bits), "%(int,int)": unsure("remainder"),
	"-(int)": unsure("negate", bits), "abs(int)": unsure("abs", bits),

	"+(float8,float8)": unsure("add_float"), "-(float8,float8)": unsure("subtract_float"),
	"*(float8,float8)": unsure("multiply_float"), "/(float8,float8)": unsure("divide_float"),
	"-(float8)": sure("negate_float"), "abs(float8)": sure("abs_float"), "sqrt(float8)": unsure("sqrt_float"),
	"floor(float8)": sure("floor_float"), "ceil(float8)": sure("ceil_float"),
	"round(float8)": sure("round_float"), "trunc(float8)": sure("trunc_float"),

	"+(numeric,numeric)": unsure("add_numeric"), "-(numeric,numeric)": unsure("subtract_numeric"),
	"*(numeric,numeric)": unsure("multiply_numeric"), "/(numeric,numeric)": unsure("divide_numeric"),
	"%(numeric,numeric)": unsure("remainder_numeric"),
	"-(numeric)":         sure("negate_numeric"), "abs(numeric)": sure("abs_numeric"),
	"floor(numeric)": sure("floor_numeric"), "ceil(numeric)": sure("ceil_numeric"),
	"round(numeric)": sure("round_numeric", "0"), "round(numeric,int)": sure("round_numeric"),
	"trunc(numeric)": sure("trunc_numeric", "0"), "trunc(numeric,int)": sure("trunc_numeric"),

	"length(text)": sure("length"), "octet_length(text)": sure("octet_length"),
	"lower(text)": sure("lower"), "upper(text)": sure("upper"), "reverse(text)": sure("reverse"),
	"replace(text,text,text)": sure("replace"), "split_part(text,text,int)": unsure("split_part"),
	"strpos(text,text)": sure("position"), "starts_with(text,text)": sure("starts_with"),
	"substr(text,int)": sure("suffix"), "substr(text,int,int)": unsure("substring"),
	"left(text,int)": sure("left"), "right(text,int)": sure("right"),
	"btrim(text)": sure("btrim", "' '"), "btrim(text,text)": sure("btrim"),
	"ltrim(text)": sure("ltrim", "' '"), "ltrim(text,text)": sure("ltrim"),
	"rtrim(text)": sure("rtrim", "' '"), "rtrim(text,text)": sure("rtrim"),

	"+(date,int)": unsure("add_days"), "-(date,date)": unsure("days_between"),
}

var synonyms = map[string]string{
	"mod": "%", "@": "abs", "ceiling": "ceil", "char_length": "length", "character_length": "length",
	"position": "strpos", "^@": "starts_with", "substring": "substr",
}

func (s scope) call(e *expr.Expr) term {
	f := e.Function()
	name := cmp.Or(synonyms[f.Name], f.Name)
	families := make([]string, len(e.Args))
	for i, arg := range e.Args {
		families[i] = family(arg.Type.Kind)
	}
	// A user's function can have any name.
	if r, ok := routines[name+"("+strings.Join(families, ",")+")"]; ok && !f.External {
		args := s.terms(e.Args)
		return after(args, r.apply(e, valuesOf(args)))
	}
	for _, translate := range []func(scope, *expr.Expr) (term, bool){scope.general, scope.ofTime, scope.ofPattern} {
		if t, ok := translate(s, e); ok && !f.External {
			return t
		}
	}
	s.refuse("%s", describe(e))
	return term{}
}

func (r routine) apply(e *expr.Expr, values []string) term {
	switch r.more {
	case "":
	case bits:
		values = append(values, widthOf(e.Type.Kind))
	default:
		values = append(values, r.more)
	}
	if r.canFail && !isSafe(r.name, e) {
		return partial("mr_"+r.name, values...)
	}
	return total("mr_"+r.name, values...)
}

func widthOf(integer types.Kind) string { return fmt.Sprint(8 * integer.Length()) }

// isSafe reports whether a routine cannot fail in a call, to judge by its types and constants.
func isSafe(routine string, e *expr.Expr) bool {
	var last float64
	if constant := e.Args[len(e.Args)-1]; isKnown(constant) {
		last, _ = strconv.ParseFloat(printed(constant), 64)
	}
	switch routine {
	case "add_numeric", "subtract_numeric", "multiply_numeric":
		return digitsOf(e) < fewDigits
	case "divide_numeric":
		return last >= 1 || last > 0 && digitsOf(e) < fewDigits
	case "divide", "remainder", "remainder_numeric", "split_part", "substring":
		return last > 0
	}
	return false
}

// fewDigits is well within what a numeric can hold.
const fewDigits = 100_000

// digitsOf returns a bound on how many digits a number has, on both sides of its point.
func digitsOf(e *expr.Expr) (digits int) {
	const mostOfAType = 2000
	switch {
	case isKnown(e):
		return len(printed(e))
	case e.Op == expr.Constant || e.Type.Limited || e.Type.Kind.IsInteger() || e.Type.Kind == types.Float8:
		return mostOfAType
	case !slices.ContainsFunc([]string{"+", "-", "*", "/", "cast", "round", "abs"}, e.Calls):
		return fewDigits
	}
	for _, arg := range e.Args {
		digits += digitsOf(arg)
	}
	return digits + mostOfAType
}

// describe names the construct that a call is.
func describe(e *expr.Expr) string {
	f, kinds := e.Function(), make([]string, len(e.Args))
	for i, arg := range e.Args {
		kinds[i] = arg.Type.Kind.String()
	}
	switch isSymbol := !unicode.IsLetter([]rune(f.Name)[0]) && f.Name[0] != '_'; {
	case f.Name == "cast" && !f.External:
		return fmt.Sprintf("a cast from %s to %s", kinds[0], e.Type)
	case f.Name == "SUBSCRIPT":
		return "a subscript of " + kinds[0]
	case isSymbol && len(kinds) == 2:
		return fmt.Sprintf("the operator %s %s %s", kinds[0], f.Name, kinds[1])
	case isSymbol:
		return fmt.Sprintf("the operator %s %s", f.Name, list(kinds))
	}
	return fmt.Sprintf("the function %s(%s)", f.Name, list(kinds))
}

// general translates the functions that take many types.
func (s scope) general(e *expr.Expr) (term, bool) {
	var apply func(values []string) (term, bool)
	switch name := e.Function().Name; {
	case name == "cast", name == "date" && len(e.Args) == 1:
		apply = func(values []string) (term, bool) { return s.cast(values[0], e.Args[0].Type.Kind, e) }
	case name == "+" && len(e.Args) == 1:
		apply = func(values []string) (term, bool) { return term{value: values[0]}, true }
	case name == "=" || name == "<>":
		apply = func(values []string) (term, bool) { return compare(e, values, s.equatable), true }
	case logical.IsComparison(name):
		apply = func(values []string) (term, bool) { return compare(e, values, s.orderable), true }
	case name == "concat" || name == "||" && e.Type.Kind == types.Text:
		apply = func(values []string) (term, bool) { return s.concatenate(e, values) }
	default:
		return term{}, false
	}
	args := s.terms(e.Args)
	t, ok := apply(valuesOf(args))
	return after(args, t), ok
}

func compare(e *expr.Expr, values []string, key func(string, types.Type) string) term {
	left, right := key(values[0], e.Args[0].Type), key(values[1], e.Args[1].Type)
	// Flink takes x = x for true even if x is NULL, and two columns can turn out to be one.
	if right == values[1] && e.Args[0].ReadsRow() && e.Args[1].ReadsRow() {
		right = veiled(right, e.Args[1].Type.Kind)
	}
	return term{value: "(" + left + " " + e.Function().Name + " " + right + ")"}
}

func (s scope) concatenate(e *expr.Expr, values []string) (_ term, ok bool) {
	for i, arg := range e.Args {
		if e.Calls("concat") && arg.Type.Kind == types.Bool {
			values[i] = display(values[i], types.Bool)
		} else if values[i], ok = asText(values[i], arg.Type.Kind); !ok {
			return term{}, false
		}
		if e.Calls("concat") {
			values[i] = "COALESCE(" + values[i] + ", '')"
		}
	}
	return term{value: "CONCAT(" + list(append(values, text(""))) + ")"}, true
}
