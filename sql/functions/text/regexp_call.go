package text

import (
	"math"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/text/regex"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var regexpOperators = []kernel.Func{
	{
		Name: "~",
		Doc: "Whether a regular expression matches anywhere in the string. Back references, " +
			"lookahead and lookbehind are not supported.",
		Examples: []kernel.Example{
			{SQL: `'race 42' ~ '^\w+ \d{2}$'`, Result: "t"},
			{SQL: "'Mill' ~ 'mill'", Result: "f"},
		},
		Overloads: matching(compileRegexp, true),
	},
	{
		Name: "!~", Doc: "The opposite of `~`.",
		Examples:  []kernel.Example{{SQL: "'mill' !~ '[0-9]'", Result: "t"}},
		Overloads: matching(compileRegexp, false),
	},
	{
		Name: "~*", Doc: "`~` regardless of case.",
		Examples:  []kernel.Example{{SQL: "'Mill' ~* '^mill'", Result: "t"}},
		Overloads: matching(compileFoldedRegexp, true),
	},
	{
		Name: "!~*", Doc: "The opposite of `~*`.",
		Examples:  []kernel.Example{{SQL: "'Mill' !~* '^mill'", Result: "f"}},
		Overloads: matching(compileFoldedRegexp, false),
	},
}

func compileRegexp(pattern string) matcher       { return regexpMatcher(pattern, "") }
func compileFoldedRegexp(pattern string) matcher { return regexpMatcher(pattern, "i") }

func regexpMatcher(pattern, flags string) matcher {
	var c compiled
	err := c.compile(pattern, flags)
	return func(s string) (bool, error) { return err == nil && c.Matches(s), err }
}

// compiled is the last pattern that a call site saw, so that a constant one is compiled once.
type compiled struct {
	*regex.Regexp
	pattern, flags string
	global         bool
	err            error
}

func (c *compiled) compile(pattern, flags string) error {
	if pattern == c.pattern && flags == c.flags && (c.Regexp != nil || c.err != nil) {
		return c.err
	}
	*c = compiled{pattern: strings.Clone(pattern), flags: strings.Clone(flags)}
	var options regex.Options
	for _, letter := range flags {
		if letter == 'g' {
			c.global = true
		} else if !options.Set(letter) {
			c.err = pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, letter)
			return c.err
		}
	}
	c.Regexp, c.err = regex.Compile(c.pattern, options)
	return c.err
}

// parameter is what an argument after the string and the pattern means.
type parameter int

const (
	start parameter = iota
	nth
	endOption
	subexpression
	replacement
	flags
)

// integerParameters have the names that messages use, and their bounds.
var integerParameters = [...]struct {
	name        string
	least, most int32
}{
	start: {"start", 1, math.MaxInt32}, nth: {"n", 0, math.MaxInt32},
	endOption: {"endoption", 0, 1}, subexpression: {"subexpr", 0, math.MaxInt32},
}

func (p parameter) invalid(value int32) error {
	return pgerr.New(pgerr.InvalidParameterValue,
		`invalid value for parameter "%s": %d`, integerParameters[p].name, value)
}

// search is one row's arguments to a function of regular expressions.
type search struct {
	compiled
	text, replacement string
	integers          [len(integerParameters)]int32
}

// regexpFunc declares a function of a string, a pattern and more.
type regexpFunc struct {
	name, doc string
	examples  []kernel.Example
	// forms lists the parameters of each overload.
	forms  [][]parameter
	result types.Kind
	// global says that the flag g is allowed.
	global bool
}

// optional returns the forms that leave off any number of the last parameters.
func optional(parameters ...parameter) (forms [][]parameter) {
	for n := range len(parameters) + 1 {
		forms = append(forms, parameters[:n])
	}
	return forms
}

func argumentKinds(form []parameter) []types.Kind {
	kinds := []types.Kind{types.Text, types.Text}
	for _, p := range form {
		if p < replacement {
			kinds = append(kinds, types.Int4)
		} else {
			kinds = append(kinds, types.Text)
		}
	}
	return kinds
}

// load reads a row's arguments into a search.
func (f *regexpFunc) load(s *search, form []parameter, args []*batch.Vector, row int) error {
	stringAt := func(i int) string { return args[i].StringAt(kernel.RowOf(args[i], row)) }
	s.text, s.integers = stringAt(0), [...]int32{start: 1, nth: 1, endOption: 0, subexpression: 0}
	var letters string
	for i, p := range form {
		switch arg := args[2+i]; p {
		case replacement:
			s.replacement = stringAt(2 + i)
		case flags:
			letters = stringAt(2 + i)
		default:
			value := batch.Fixed[int32](arg)[kernel.RowOf(arg, row)]
			if s.integers[p] = value; value < integerParameters[p].least || value > integerParameters[p].most {
				return p.invalid(value)
			}
		}
	}
	if err := s.compile(stringAt(1), letters); err != nil {
		return err
	}
	if s.global && !f.global {
		return pgerr.New(pgerr.InvalidParameterValue, `%s() does not support the "global" option`, f.name)
	}
	if s.global && !slices.Contains(form, nth) {
		s.integers[nth] = everyMatch
	}
	return nil
}

// everyMatch is the n that picks them all.
const everyMatch = 0

// scalar declares the function with a body that appends one value, unless it fails.
func (f regexpFunc) scalar(body func(*batch.Builder, *search) error) kernel.Func {
	declared := kernel.Func{Name: f.name, Doc: f.doc, Examples: f.examples}
	for _, form := range f.forms {
		bind := func(kernel.Call) kernel.Kernel { return (&regexpCall{regexpFunc: f, form: form, body: body}).run }
		declared.Overloads = append(declared.Overloads,
			kernel.Overload{Args: argumentKinds(form), Result: f.result, Bind: bind})
	}
	return declared
}

// regexpCall is a call site of a scalar function.
type regexpCall struct {
	regexpFunc
	form   []parameter
	body   func(*batch.Builder, *search) error
	search search
}

func (c *regexpCall) run(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
	out, present := batch.NewBuilder(c.result, rows), kernel.Present(args, rows)
	// As a rule only the string differs from row to row, and the rest need be read but once.
	varies, loaded := slices.ContainsFunc(args[1:], func(arg *batch.Vector) bool { return arg.Len > 1 }), false
	for row := range rows {
		if !kernel.MakeRoom(out, row, rows, failures) || !present.Has(row) {
			out.AppendNull()
			continue
		}
		var err error
		if loaded {
			c.search.text = args[0].StringAt(kernel.RowOf(args[0], row))
		} else {
			err = c.load(&c.search, c.form, args, row)
			loaded = err == nil && !varies
		}
		if err == nil {
			err = c.body(out, &c.search)
		}
		if err != nil {
			out.AppendNull()
			failures.Add(row, err)
		}
	}
	return out.Finish()
}

// set declares the function with a body that lists the stored values of its rows.
func (f regexpFunc) set(list func(dst []string, s *search) []string) kernel.SetFunc {
	declared := kernel.SetFunc{Name: f.name, Doc: f.doc, Examples: f.examples}
	for _, form := range f.forms {
		bind := func(kernel.Call) kernel.Generator {
			var s search
			return kernel.Listed(func(dst []string, args []*batch.Vector, row int) ([]string, error) {
				if err := f.load(&s, form, args, row); err != nil {
					return nil, err
				}
				return list(dst, &s), nil
			}, func(columns []*batch.Builder, value string) { columns[0].AppendString(value) })
		}
		declared.Overloads = append(declared.Overloads,
			kernel.SetOverload{Args: argumentKinds(form), Columns: kernel.Lone(f.result), Bind: bind})
	}
	return declared
}
