package flink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/expr"
)

// term is an expression in Flink SQL. Its value is NULL where it fails. Its failure, unless it has none, is then the
// SQLSTATE and the message, and is NULL elsewhere.
type term struct{ value, failure string }

// total calls a function of the runner's on arguments for which it cannot fail, and partial on any.
func total(function string, arguments ...string) term {
	return term{value: function + "(" + list(arguments) + ")"}
}

func partial(function string, arguments ...string) term {
	return term{total(function, arguments...).value, total(function+"_error", arguments...).value}
}

// firstOf returns the first failure that there is.
func firstOf(failures ...string) string {
	var some []string
	for _, failure := range failures {
		if failure != "" && !slices.Contains(some, failure) {
			some = append(some, failure)
		}
	}
	if len(some) < 2 {
		return list(some)
	}
	return "COALESCE(" + list(some) + ")"
}

// when returns a failure that counts only under a condition.
func when(condition, failure string) string {
	if failure == "" {
		return ""
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s END", condition, failure)
}

// inTurn returns the failure of terms of which each is evaluated only if the one before passes a test.
func inTurn(terms []term, test string) (failure string) {
	for _, t := range slices.Backward(terms) {
		failure = firstOf(t.failure, when(t.value+" "+test, failure))
	}
	return failure
}

// scope translates expressions over some rows.
type scope struct {
	*translator
	names map[int]string
	// bound is what the nearest Let has evaluated.
	bound string
	// isMatching says that this is the condition of a join, in which no row can be set aside.
	isMatching bool
}

func (t *translator) scope(in rows) scope { return scope{translator: t, names: in.names} }

// conditions leaves out those that the optimizer added only to drop rows early.
func (s scope) conditions(exprs []*expr.Expr) (values []string, failure string) {
	terms := s.terms(slices.DeleteFunc(slices.Clone(exprs), func(e *expr.Expr) bool { return e.Op == expr.Lenient }))
	return valuesOf(terms), inTurn(terms, "IS TRUE")
}

func (s scope) terms(exprs []*expr.Expr) (terms []term) {
	for _, e := range exprs {
		terms = append(terms, s.term(e))
	}
	return terms
}

func valuesOf(terms []term) (values []string) {
	for _, t := range terms {
		values = append(values, t.value)
	}
	return values
}

// longestTerm stops nested expressions, whose failures repeat their values, from growing without bound.
const longestTerm = 256 << 10

func (s scope) term(e *expr.Expr) term {
	t := s.operation(e)
	if len(t.value)+len(t.failure) > longestTerm {
		s.refuseWith("Compute parts of it in subqueries.", "an expression of this size")
		return term{}
	}
	return t
}

func (s scope) operation(e *expr.Expr) term {
	switch e.Op {
	case expr.Column:
		return term{value: s.names[e.Index]}
	case expr.Constant:
		return term{value: s.constant(e)}
	case expr.Bound:
		return term{value: s.bound}
	case expr.Lenient:
		return term{value: "TRUE"}
	case expr.Call:
		return s.call(e)
	case expr.IsNull:
		if match := e.Args[0]; match.Calls("regexp_match") && len(match.Args) == 2 {
			matches := s.matches(match)
			return term{"(" + matches.value + " IS NOT TRUE)", matches.failure}
		}
	case expr.Let:
		first := s.term(e.Args[0])
		s.bound = first.value
		second := s.term(e.Args[1])
		return term{second.value, firstOf(first.failure, second.failure)}
	}
	args := s.terms(e.Args)
	switch values := valuesOf(args); e.Op {
	case expr.And:
		return term{"(" + strings.Join(values, " AND ") + ")", inTurn(args, "IS NOT FALSE")}
	case expr.Or:
		return term{"(" + strings.Join(values, " OR ") + ")", inTurn(args, "IS NOT TRUE")}
	case expr.Coalesce:
		return term{"COALESCE(" + list(values) + ")", inTurn(args, "IS NULL")}
	case expr.Case:
		return choice(args)
	case expr.Single:
		const tooMany = "21000more than one row returned by a subquery used as an expression"
		return term{values[1], firstOf(args[0].failure, when(values[0]+" > 1", text(tooMany)), args[1].failure)}
	default:
		return after(args, term{value: s.strict(e, values)})
	}
}

// after returns a term that is evaluated once all its arguments have been.
func after(args []term, t term) term {
	var failures []string
	for _, arg := range args {
		failures = append(failures, arg.failure)
	}
	return term{t.value, firstOf(append(failures, t.failure)...)}
}

// strict returns the value of an operation that evaluates all its arguments.
func (s scope) strict(e *expr.Expr, values []string) string {
	switch e.Op {
	case expr.Relabel:
		return values[0]
	case expr.Not:
		return "(NOT " + values[0] + ")"
	case expr.IsNull:
		return "(" + values[0] + " IS NULL)"
	case expr.IsDistinct:
		// Flink's rules for simplifying this can undo each other for ever, if they see a CASE within.
		for i, arg := range e.Args {
			if key := s.equatable(values[i], arg.Type); key != values[i] || arg.Op == expr.Constant {
				values[i] = key
			} else {
				values[i] = veiled(key, arg.Type.Kind)
			}
		}
		return "(" + values[0] + " IS DISTINCT FROM " + values[1] + ")"
	case expr.In:
		return s.membership(e, values)
	case expr.Least:
		return s.extreme(e, values, " <= ")
	case expr.Greatest:
		return s.extreme(e, values, " >= ")
	}
	s.refuse("the operation %s", e.Op)
	return ""
}

func choice(args []term) term {
	last := len(args) - 1
	value, failure := "ELSE "+args[last].value+" END", args[last].failure
	for i := last - 2; i >= 0; i -= 2 {
		condition, result := args[i], args[i+1]
		value = fmt.Sprintf("WHEN %s THEN %s %s", condition.value, result.value, value)
		failure = firstOf(condition.failure,
			when(condition.value, result.failure), when(condition.value+" IS NOT TRUE", failure))
	}
	if last == 0 {
		return args[0]
	}
	return term{"CASE " + value, failure}
}

func (s scope) membership(e *expr.Expr, values []string) string {
	var members, alternatives []string
	for i, member := range e.Args[1:] {
		if member.IsNullConstant() {
			alternatives = []string{null(e.Type.Kind)}
		} else {
			members = append(members, s.equatable(values[i+1], member.Type))
		}
	}
	if members != nil {
		alternatives = append(alternatives, s.equatable(values[0], e.Args[0].Type)+" IN ("+list(members)+")")
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// extreme passes over NULLs, as Flink's own LEAST and GREATEST do not.
func (s scope) extreme(e *expr.Expr, values []string, beats string) string {
	var arms []term
	for i, value := range values[:len(values)-1] {
		var tests []string
		for _, later := range values[i+1:] {
			tests = append(tests, "("+later+" IS NULL OR "+s.orderable(value, e.Type)+beats+s.orderable(later, e.Type)+")")
		}
		arms = append(arms, term{value: strings.Join(tests, " AND ")}, term{value: value})
	}
	return choice(append(arms, term{value: values[len(values)-1]})).value
}
