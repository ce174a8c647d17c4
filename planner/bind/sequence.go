package bind

import (
	"cmp"
	"math"
	"math/rand/v2"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var greatestOf = map[types.Kind]int64{types.Int2: math.MaxInt16, types.Int4: math.MaxInt32, types.Int8: math.MaxInt64}

// SequenceOptions are the options of CREATE or ALTER SEQUENCE, or of an identity column, by name.
type SequenceOptions map[string]*pg.DefElem

// ReadSequenceOptions checks the options of CREATE or ALTER SEQUENCE.
func ReadSequenceOptions(list []*pg.Node) (SequenceOptions, error) {
	options, err := readSequenceOptions(list)
	if name := options["sequence_name"]; name != nil {
		return nil, pgerr.New(pgerr.SyntaxError, "invalid sequence option SEQUENCE NAME").At(name.Location)
	}
	return options, err
}

func readSequenceOptions(list []*pg.Node) (SequenceOptions, error) {
	options := SequenceOptions{}
	for _, n := range list {
		switch option := n.GetDefElem(); {
		case options[option.Defname] != nil:
			return nil, errRedundantOption.At(option.Location)
		case option.Defname == "logged" || option.Defname == "unlogged":
			return nil, pgerr.Unsupported("LOGGED or UNLOGGED on a sequence").At(option.Location)
		default:
			options[option.Defname] = option
		}
	}
	return options, nil
}

var errRedundantOption = pgerr.New(pgerr.SyntaxError, "conflicting or redundant options")

// OwnedBy returns the table and column of OWNED BY. The table is nil for NONE.
func (o SequenceOptions) OwnedBy() (table *pg.RangeVar, column string, given bool, _ error) {
	parts := o["owned_by"].GetArg().GetList().GetItems()
	switch names := words(parts); {
	case len(names) > 1:
		return RelationName(parts[:len(parts)-1]), names[len(names)-1], true, nil
	case len(names) == 1 && names[0] != "none":
		return nil, "", true, pgerr.New(pgerr.SyntaxError, "invalid OWNED BY option").
			Hintf("Specify OWNED BY table.column or OWNED BY NONE.")
	}
	return nil, "", parts != nil, nil
}

// Define returns a new sequence, of a kind unless the options give another.
func (o SequenceOptions) Define(kind types.Kind) (*catalog.Sequencing, error) {
	s := &catalog.Sequencing{Kind: kind, Increment: 1, Cache: 1}
	return s, o.apply(s, nil)
}

// Alter returns a changed copy of a sequence whose last value is given.
func (o SequenceOptions) Alter(old *catalog.Sequencing, last int64) (*catalog.Sequencing, error) {
	s := *old
	return &s, o.apply(&s, &last)
}

// Restarted returns a copy of a sequence that begins again at a value.
func Restarted(s catalog.Sequencing, at int64) *catalog.Sequencing {
	s.Counter, s.First = rand.Uint64(), at
	return &s
}

// apply takes the options in PostgreSQL's order. The last value is nil for a new sequence.
func (o SequenceOptions) apply(s *catalog.Sequencing, last *int64) error {
	isNew := last == nil
	if err := o.number("increment", &s.Increment); err != nil {
		return err
	}
	if s.Increment == 0 {
		return invalidOption("INCREMENT must not be zero")
	}
	if cycle := o["cycle"]; cycle != nil {
		s.Cycle = cycle.Arg.GetBoolean().GetBoolval()
	}
	if err := o.setBounds(s, isNew); err != nil {
		return err
	}
	if isNew && s.Increment > 0 {
		s.Start = s.Min
	} else if isNew {
		s.Start = s.Max
	}
	if err := o.number("start", &s.Start); err != nil {
		return err
	}
	if isNew || o["restart"] != nil {
		*s = *Restarted(*s, s.Start)
		last = &s.First
	}
	if err := cmp.Or(o.number("restart", &s.First), o.number("cache", &s.Cache)); err != nil {
		return err
	}
	if s.Cache <= 0 {
		return invalidOption("CACHE (%d) must be greater than zero", s.Cache)
	}
	return cmp.Or(checkWithin(s, "START", s.Start), checkWithin(s, "RESTART", *last))
}

func (o SequenceOptions) setBounds(s *catalog.Sequencing, isNew bool) error {
	// A bound that was the old type's own becomes the new type's.
	var widestMin, widestMax bool
	if as := o["as"]; as != nil {
		t, err := typeNamed(as.Arg.GetTypeName())
		if err != nil {
			return err
		}
		if !t.Kind.IsInteger() {
			return invalidOption("sequence type must be smallint, integer, or bigint")
		}
		widestMin, widestMax = !isNew && s.Min == -greatestOf[s.Kind]-1, !isNew && s.Max == greatestOf[s.Kind]
		s.Kind = t.Kind
	}
	least, greatest := -greatestOf[s.Kind]-1, greatestOf[s.Kind]
	if resets := isNew || o["maxvalue"] != nil; widestMax || resets && s.Increment > 0 {
		s.Max = greatest
	} else if resets {
		s.Max = -1
	}
	if resets := isNew || o["minvalue"] != nil; widestMin || resets && s.Increment < 0 {
		s.Min = least
	} else if resets {
		s.Min = 1
	}
	switch err := cmp.Or(o.number("maxvalue", &s.Max), o.number("minvalue", &s.Min)); {
	case err != nil:
		return err
	case s.Max < least || s.Max > greatest:
		return invalidOption("MAXVALUE (%d) is out of range for sequence data type %s", s.Max, s.Kind)
	case s.Min < least || s.Min > greatest:
		return invalidOption("MINVALUE (%d) is out of range for sequence data type %s", s.Min, s.Kind)
	case s.Min >= s.Max:
		return invalidOption("MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	}
	return nil
}

// number reads an option's value, if it has one.
func (o SequenceOptions) number(name string, into *int64) (err error) {
	if value := o[name].GetArg(); value.GetFloat() != nil {
		*into, err = types.ParseInt[int64](value.GetFloat().Fval)
	} else if value != nil {
		*into = int64(value.GetInteger().GetIval())
	}
	return err
}

func checkWithin(s *catalog.Sequencing, option string, value int64) error {
	switch {
	case value < s.Min:
		return invalidOption("%s value (%d) cannot be less than MINVALUE (%d)", option, value, s.Min)
	case value > s.Max:
		return invalidOption("%s value (%d) cannot be greater than MAXVALUE (%d)", option, value, s.Max)
	}
	return nil
}

func invalidOption(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}
