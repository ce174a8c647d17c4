// Package nexmark is a source of the people, auctions and bids of the Nexmark benchmark.
//
// There is one endless series of events, and a source shows those of one table. A value is a pure function of the
// seed and its row's number, so sources with the same seed agree, and any of them can be replayed. The wall clock
// decides only how far a reader may go.
package nexmark

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	tableOption  = "nexmark.table.type"
	eventsOption = "nexmark.event.num"
	splitsOption = "nexmark.split.num"
	gapOption    = "nexmark.min.event.gap.in.ns"
	seedOption   = "nexmark.seed"

	// maxEvents keeps every time within the range of a timestamp.
	maxEvents = 1e15
	maxSplits = 1024
)

// Connector is the nexmark source.
var Connector = connectors.Spec{
	Name: "nexmark",
	Doc:  "The people, auctions or bids of the Nexmark benchmark.",
	SourceOptions: []connectors.Option{
		{
			Name: tableOption, Required: true, OneOf: []string{"Person", "Auction", "Bid"}, Fixed: true,
			Doc: "Which events to read: Person, Auction or Bid.",
		},
		{Name: eventsOption, Doc: "Events in all, counting those of the other two tables."},
		{Name: splitsOption, Default: "1", Fixed: true, Doc: "Splits that the rows are dealt to."},
		{Name: gapOption, Default: "100000", Doc: "Nanoseconds to wait for each event."},
		{Name: seedOption, Default: "0", Fixed: true, Doc: "Integer that picks the series of events."},
	},
	Describe:  describe,
	NewSource: newSource,
}

// source is a nexmark source's definition.
type source struct {
	table  *table
	fields []field
	splits int64
	gap    time.Duration
	// events is where the series ends. Limited says that the user chose that.
	events  int64
	limited bool
}

// field is a column that a source declares.
type field struct {
	kind     types.Kind
	generate generator
}

func describe(c connectors.SourceConfig) (described []types.Column, _ error) {
	for _, column := range tables[c.Options[tableOption]].columns(0) {
		described = append(described, types.Column{Name: column.name, Type: column.kind.Type()})
	}
	return described, nil
}

func newSource(c connectors.SourceConfig) (_ connectors.Source, err error) {
	integer := func(name string, least, greatest int64) int64 {
		n, malformed := strconv.ParseInt(c.Options[name], 10, 64)
		if err == nil && (malformed != nil || n < least || n > greatest) {
			hint := fmt.Sprintf("Use a whole number from %d to %d.", least, greatest)
			err = connectors.InvalidOption(name, c.Options[name], hint)
		}
		return n
	}
	s := &source{table: tables[c.Options[tableOption]], events: maxEvents}
	s.splits = integer(splitsOption, 1, maxSplits)
	s.gap = time.Duration(integer(gapOption, 0, int64(time.Hour)))
	if _, s.limited = c.Options[eventsOption]; s.limited {
		s.events = integer(eventsOption, 0, maxEvents)
	}
	seed := integer(seedOption, math.MinInt64, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	columns := s.table.columns(dice.New(uint64(seed)).Fork(s.table.first))
	for _, declared := range c.Fields {
		generate, err := generatorOf(declared.Column, columns)
		if err != nil {
			return nil, err
		}
		s.fields = append(s.fields, field{declared.Type.Kind, generate})
	}
	return s, nil
}

// generatorOf finds a declared column among a table's.
func generatorOf(declared types.Column, columns []column) (generator, error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	i := slices.Index(names, declared.Name)
	if i < 0 {
		return nil, pgerr.New(pgerr.UndefinedColumn, "this nexmark table has no column %q", declared.Name).
			Hintf("Its columns are: %s.", strings.Join(names, ", ")).Suggest(declared.Name, names)
	}
	if c := columns[i]; !holds(declared.Type, c.kind) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "nexmark column %q cannot be of type %s", c.name, declared.Type).
			Hintf("Declare it as %s, or leave out the list of columns.", c.kind.Type())
	}
	return columns[i].generate, nil
}

// holds reports whether a type can take the generated values of a kind as they are.
func holds(t types.Type, generated types.Kind) bool {
	switch t.Kind {
	case types.Text, types.Varchar:
		return generated == types.Text && !t.Limited
	case types.TimestampKind, types.TimestamptzKind:
		const millisecondDigits = 3
		return generated == types.TimestampKind && (!t.Limited || t.Precision >= millisecondDigits)
	default:
		return t.Kind == generated
	}
}

func (*source) Check() error { return nil }

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	return &scanner{source: s, scope: scope}
}
