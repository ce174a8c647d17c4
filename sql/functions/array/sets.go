package array

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Expand names the one function here that is in information_schema.
const Expand = "_pg_expandarray"

// Sets lists the set-returning functions.
var Sets = []kernel.SetFunc{
	{
		Name: "unnest", Doc: "The elements of all dimensions, in order.",
		Examples:  []kernel.Example{{SQL: "unnest(ARRAY[[1, 2], [NULL, 4]])", Result: "1; 2; NULL; 4"}},
		Overloads: []kernel.SetOverload{generating[unnester](kernel.AnyElement, kernel.AnyArray)},
	},
	{
		Name: "generate_subscripts", Doc: "The subscripts of a dimension, in reverse if a third argument is true.",
		Examples: []kernel.Example{{SQL: "generate_subscripts(ARRAY['a', 'b'], 1, true)", Result: "2; 1"}},
		Overloads: []kernel.SetOverload{
			generating[subscripter](types.Int4, kernel.AnyArray, types.Int4),
			generating[subscripter](types.Int4, kernel.AnyArray, types.Int4, types.Bool),
		},
	},
	{
		Name: Expand, Doc: "In `information_schema`: each element `x`, with its place `n` counted from 1.",
		Examples: []kernel.Example{{SQL: "information_schema._pg_expandarray('7 9'::int2vector)", Result: "7|1; 9|2"}},
		Overloads: []kernel.SetOverload{{
			Args:    []types.Kind{kernel.AnyArray},
			Columns: []types.Column{{Name: "x", Type: kernel.AnyElement.Type()}, {Name: "n", Type: types.Int4.Type()}},
			Bind:    func(kernel.Call) kernel.Generator { return new(numberer) },
		}},
	},
	{
		Name: "string_to_table", Doc: "The parts that `string_to_array` gives.",
		Examples: []kernel.Example{{SQL: "string_to_table('a,-,b', ',', '-')", Result: "a; NULL; b"}},
		Overloads: []kernel.SetOverload{
			seeingNulls(generating[splitter](types.Text, types.Text, types.Text)),
			seeingNulls(generating[splitter](types.Text, types.Text, types.Text, types.Text)),
		},
	},
}

// generating declares a set whose generator starts as a zero G.
func generating[G any, P interface {
	*G
	kernel.Generator
}](result types.Kind, args ...types.Kind) kernel.SetOverload {
	bind := func(kernel.Call) kernel.Generator { return P(new(G)) }
	return kernel.SetOverload{Args: args, Columns: kernel.Lone(result), Bind: bind}
}

func seeingNulls(o kernel.SetOverload) kernel.SetOverload {
	o.SeesNulls = true
	return o
}

type unnester struct {
	element types.Kind
	rest    string
}

func (u *unnester) Start(args []*batch.Vector, row int) error {
	a := arrayIn(kernel.DatumAt(args[0], row))
	u.element, u.rest = a.Element(), a.Encoded()
	return nil
}

func (u *unnester) Next(columns []*batch.Builder) (bool, error) {
	if u.rest == "" {
		return false, nil
	}
	var element types.Datum
	element, u.rest = types.CutDatum(u.element, u.rest)
	columns[0].AppendDatum(element)
	return true, nil
}

type numberer struct {
	unnester
	count int32
}

func (n *numberer) Start(args []*batch.Vector, row int) error {
	n.count = 0
	return n.unnester.Start(args, row)
}

func (n *numberer) Next(columns []*batch.Builder) (bool, error) {
	more, err := n.unnester.Next(columns)
	if more {
		n.count++
		batch.Append(columns[1], n.count)
	}
	return more, err
}

type subscripter struct{ next, step, left int32 }

func (s *subscripter) Start(args []*batch.Vector, row int) error {
	d, _ := dimension(arrayIn(kernel.DatumAt(args[0], row)), intIn(kernel.DatumAt(args[1], row)))
	if *s = (subscripter{d.Lower, 1, d.Length}); len(args) > 2 && types.ValueOf[bool](kernel.DatumAt(args[2], row)) {
		s.next, s.step = d.Upper(), -1
	}
	return nil
}

func (s *subscripter) Next(columns []*batch.Builder) (bool, error) {
	if s.left == 0 {
		return false, nil
	}
	batch.Append(columns[0], s.next)
	s.next, s.left = s.next+s.step, s.left-1
	return true, nil
}

func (s *splitter) Start(args []*batch.Vector, row int) error {
	var values [3]types.Datum
	for i, arg := range args {
		values[i] = kernel.DatumAt(arg, row)
	}
	*s = newSplitter(values[:len(args)])
	return nil
}

func (s *splitter) Next(columns []*batch.Builder) (bool, error) {
	if !s.more {
		return false, nil
	}
	columns[0].AppendDatum(s.next())
	return true, nil
}
