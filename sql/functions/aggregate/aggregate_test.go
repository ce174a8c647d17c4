package aggregate

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

func find(t testing.TB, name string, kind types.Kind) Overload {
	for _, f := range Funcs {
		for _, o := range f.Overloads {
			if f.Name == name && len(o.Args) > 0 && concrete(o.Args[0]) == kind {
				return o
			}
		}
	}
	t.Fatalf("there is no %s(%s)", name, kind)
	return Overload{}
}

// start gives polymorphic kinds numeric elements.
func start(o Overload) Accumulator {
	call := kernel.Call{Result: concrete(o.Result).Type()}
	for _, kind := range o.Args {
		call.Args = append(call.Args, concrete(kind).Type())
	}
	return o.New(call)
}

func concrete(kind types.Kind) types.Kind {
	switch kind {
	case kernel.Any, kernel.AnyElement:
		return types.NumericKind
	case kernel.AnyArray:
		return types.ArrayOf(types.NumericKind)
	case kernel.AnyEnum:
		return types.EnumKind
	}
	return kind
}

func numerics(texts string) *batch.Vector {
	column := batch.NewBuilder(types.NumericKind, 0)
	for text := range strings.FieldsSeq(texts) {
		if value, err := types.ParseNumeric(text); err == nil {
			column.AppendNumeric(value)
		} else {
			column.AppendNull()
		}
	}
	return column.Finish()
}

// describe returns a group's result as text, or its error.
func describe(a Accumulator, group int32) string {
	var failures kernel.Failures
	v := a.Results([]int32{group}, &failures)
	switch {
	case len(failures) > 0:
		return failures[0].Err.Error()
	case v.IsNull(0):
		return "NULL"
	}
	switch v.Kind {
	case types.Bool:
		return fmt.Sprint(batch.Fixed[bool](v)[0])
	case types.Int8:
		return fmt.Sprint(batch.Fixed[int64](v)[0])
	case types.Float4:
		return string(types.AppendFloat(nil, batch.Fixed[float32](v)[0]))
	case types.Float8:
		return string(types.AppendFloat(nil, batch.Fixed[float64](v)[0]))
	case types.NumericKind:
		return types.StoredNumeric(v.At(0)).String()
	case types.IntervalKind:
		return string(batch.Fixed[types.Interval](v)[0].AppendText(nil))
	}
	return string(v.Data)
}

func recompute(o Overload, args ...*batch.Vector) string {
	a, rows := start(o), args[0].Len
	a.Resize(1)
	a.Add(batch.AllRows(rows), make([]int32, rows), batch.Ones(rows), args)
	return describe(a, 0)
}

func TestResults(t *testing.T) {
	minusZero, month := math.Copysign(0, -1), types.Interval{Months: 1}
	for _, c := range []struct {
		name   string
		values *batch.Vector
		want   string
	}{
		{"count", numerics("1 NULL 2"), "2"},
		{"count", numerics(""), "0"},
		{"sum", numerics("NULL"), "NULL"},
		{"sum", batch.Of[int32](math.MaxInt32, math.MaxInt32), "4294967294"},
		{"sum", batch.Of[int64](9e18, 9e18), "18000000000000000000"},
		{"avg", batch.Of[int16](1, 2), "1.5000000000000000"},
		{"avg", batch.Of[int64](5000, 5001, 5001), "5000.6666666666666667"},
		{"sum", numerics("0.1 0.2 19.00375 0.000000"), "19.303750"},
		{"sum", numerics("1e30 -1e30 0.5"), "0.5"},
		{"sum", numerics("9e131071 9e131071"), "value overflows numeric format"},
		{"sum", numerics("9e131071 9e131071 -9e131071 -9e131071"), "0"},
		{"sum", numerics("1 Infinity"), "Infinity"},
		{"avg", numerics("-Infinity Infinity"), "NaN"},
		{"avg", numerics("0.1 NULL 0.2"), "0.15000000000000000000"},
		{"sum", batch.Of(1e100, 1, -1e100), "1"},
		{"sum", batch.Of(0x1p53, 1), "9.007199254740992e+15"},
		{"sum", batch.Of(0x1p53, 1, 5e-324), "9.007199254740994e+15"},
		{"sum", batch.Of[float32](0x1p24, 1, 1e-30), "1.6777218e+07"},
		{"sum", batch.Of(1e308, 1e308), "value out of range: overflow"},
		{"sum", batch.Of[float32](3e38, 3e38), "value out of range: overflow"},
		{"sum", batch.Of(minusZero, minusZero), "-0"},
		{"sum", batch.Of(minusZero, 0), "0"},
		{"avg", batch.Of(minusZero), "0"},
		{"avg", batch.Of[float32](0.1), "0.10000000149011612"},
		{"avg", batch.Of(1, math.Inf(-1)), "-Infinity"},
		{"sum", batch.Of(month, types.Interval{Days: -2, Micros: 1e6}), "1 mon -2 days +00:00:01"},
		{"sum", batch.Of(month, types.Interval{Months: math.MaxInt32}), "interval out of range"},
		{"avg", batch.Of(month, types.Interval{Days: 1}), "15 days 12:00:00"},
		{"min", batch.Of[int64](3, math.MinInt64, 7), "-9223372036854775808"},
		{"max", batch.Of[int64](-3, -2, -7), "-2"},
		{"max", batch.Of(1, math.NaN(), math.Inf(1)), "NaN"},
		{"min", batch.Of(minusZero, 0), "0"},
		{"min", numerics("2.500 2.5 3"), "2.5"},
		{"max", numerics("2.500 2.5 NULL -3"), "2.5"},
		{"min", batch.Of("b", "", "a"), ""},
		{"max", batch.Of[types.JSONB]("9", "10"), "10"},
		{"max", batch.Of(month, types.Interval{Days: 31}), "31 days"},
		{"min", batch.Of(true, false), "false"},
		{"any_value", numerics("3 2.500 NULL 2.5"), "2.5"},
		{"bit_and", batch.Of[int64](-1, -2, 7), "6"},
		{"bit_or", batch.Of[int64](math.MinInt64, 1), "-9223372036854775807"},
		{"bit_xor", batch.Of[int64](5, 5, 5, 1), "4"},
		{"var_pop", batch.Of(0.1, 0.1, 0.1), "0"},
		{"var_samp", batch.Of(1e15+1, 1e15+2, 1e15+3), "1"},
		{"var_pop", batch.Of(1e308, -1e308), "value out of range: overflow"},
		{"var_pop", batch.Of(math.Inf(1)), "NaN"},
		{"var_samp", batch.Of(math.Inf(1)), "NULL"},
		{"var_pop", numerics("1e70000 1"), "value overflows numeric format"},
		{"bool_or", batch.Of(true, false), "true"},
		{"every", batch.Of(true, true), "true"},
		{"bool_and", batch.Nulls(types.Bool, 2), "NULL"},
	} {
		if got := recompute(find(t, c.name, c.values.Kind), c.values); got != c.want {
			t.Errorf("%s(%s) = %s, want %s", c.name, c.values.Kind, got, c.want)
		}
	}
}

// arraysOf returns the suffixes of a list.
func arraysOf(elements *batch.Vector) *batch.Vector {
	arrays := batch.NewBuilder(types.ArrayOf(elements.Kind), 0)
	for from := range elements.Len + 1 {
		arrays.AppendArray(elements, from, elements.Len)
	}
	return arrays.Finish()
}

// samples holds awkward values of each kind.
var samples = []*batch.Vector{
	batch.Of(true, false),
	batch.Of[int16](0, -1, 7, math.MaxInt16, math.MinInt16),
	batch.Of[int32](0, -1, 7, math.MaxInt32, math.MinInt32),
	batch.Of[int64](0, -1, 7, math.MaxInt64, math.MinInt64),
	batch.Of[float32](0, 0.1, -0.1, 3e38, -3e38, 1e-45, 12345.678, float32(math.Inf(1))),
	batch.Of(0, math.Copysign(0, -1), 0.1, -0.3, 1e308, -1e308, 5e-324, 4e120, 77,
		math.NaN(), math.Inf(1), math.Inf(-1)),
	numerics("0 0.00 2.5 2.500 -2.5 1e25 -1e60 1e-300 0.3333333333333333333333 9223372036854775807 NaN Infinity"),
	batch.Of("", "a", "ab", "a much longer string"),
	batch.Of[types.JSONB]("1", "1.0", "null", `"a"`, "[1]"),
	batch.Of[types.Bytea]("", "\x00", "a"),
	batch.Of[types.Bpchar]("a", "a ", "b"),
	batch.Of(types.UUID{1}, types.UUID{15: 2}),
	batch.Of[types.Time](0, 1),
	arraysOf(numerics("2.5 2.50 NULL 1")),
	batch.Of("$\x01low", "%\x01high", "$#\x01between").As(types.EnumKind),
	batch.Of[types.OID](0, 1, math.MaxUint32),
	batch.Of[types.Timetz](-1, 0, 1<<40),
	batch.Of(types.HostInet(netip.IPv6Loopback()), types.NewInet(netip.MustParsePrefix("10.0.0.1/8"))),
	batch.Of[types.Date](-1, 0, math.MaxInt32),
	batch.Of[types.Timestamp](-1, 0, math.MinInt64),
	batch.Of[types.Timestamptz](-1, 0, math.MaxInt64),
	batch.Of(types.Interval{Months: 1}, types.Interval{Days: 30}, types.Interval{Days: -1, Micros: math.MaxInt64}),
}

func TestIncrementalEqualsRecomputed(t *testing.T) {
	for _, f := range Funcs {
		for _, o := range f.Overloads {
			if o.Gathers {
				continue
			}
			values := samples[slices.IndexFunc(samples, func(sample *batch.Vector) bool {
				return len(o.Args) == 0 || concrete(o.Args[0]) == sample.Kind
			})]
			pool := batch.NewBuilder(values.Kind, 0)
			pool.AppendVector(values)
			pool.AppendNull()
			values = pool.Finish()
			t.Run(fmt.Sprintf("%s%v", f.Name, o.Args), func(t *testing.T) {
				parts := [2]Accumulator{start(o), start(o)}
				for seed := range uint64(100) {
					checkHistory(t, o, values, parts, rand.New(rand.NewPCG(seed, 0)))
				}
			})
		}
	}
}

type change struct {
	value, group int32
	weight       int64
}

// arguments pairs each chosen value, if there is a second argument, with another of the pool.
func arguments(o Overload, pool *batch.Vector, rows []int32) []*batch.Vector {
	partners := make([]int32, len(rows))
	for i, row := range rows {
		partners[i] = (row*5 + 2) % int32(pool.Len)
	}
	return []*batch.Vector{pool.Take(rows), pool.Take(partners)}[:len(o.Args)]
}

// checkHistory deals shuffled changes to two accumulators, and now and then moves one's groups to the other.
func checkHistory(t *testing.T, o Overload, pool *batch.Vector, parts [2]Accumulator, random *rand.Rand) {
	const groups = 3
	var changes []change
	var remaining [groups][]int32
	for range random.IntN(20) {
		c := change{random.Int32N(int32(pool.Len)), random.Int32N(groups), 1 + random.Int64N(3)}
		if o.Retracts() && random.IntN(2) == 0 {
			c.weight = random.Int64()
			changes = append(changes, c, change{c.value, c.group, -c.weight})
			continue
		}
		changes = append(changes, c)
		remaining[c.group] = append(remaining[c.group], slices.Repeat([]int32{c.value}, int(c.weight))...)
	}
	random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	for _, part := range parts {
		part.Resize(0)
		part.Resize(groups)
	}
	move := func(from, to Accumulator, first int32) {
		var state []byte
		for group := first; group < groups; group++ {
			state = from.AppendState(state, group)
		}
		for group := first; group < groups; group++ {
			state = to.Merge(group, state)
		}
		if len(state) > 0 {
			t.Fatalf("Merge left %d bytes", len(state))
		}
		from.Resize(int(first))
		from.Resize(groups)
	}
	for _, c := range changes {
		side, args := random.IntN(2), arguments(o, pool, []int32{0, c.value})
		parts[side].Add([]int32{1}, []int32{0, c.group}, []int64{1, c.weight}, args)
		if random.IntN(4) == 0 {
			move(parts[side], parts[1-side], random.Int32N(groups))
		}
	}
	move(parts[1], parts[0], 0)
	for group, rows := range remaining {
		want := fmt.Sprint(len(rows))
		if len(o.Args) > 0 {
			want = recompute(o, arguments(o, pool, rows)...)
		}
		if got := describe(parts[0], int32(group)); got != want {
			t.Fatalf("group %d is %q, want %q, after %v", group, got, want, changes)
		}
	}
}

func TestFloatSumIsCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		values, exact := make([]float64, 1+random.IntN(8)), new(big.Float).SetPrec(2200)
		least, spread := random.IntN(1900)-1130, 1+random.IntN(150)
		for i := range values {
			values[i] = math.Ldexp(float64(random.Int64N(1<<53)-1<<52|1), least+random.IntN(spread))
			exact.Add(exact, big.NewFloat(values[i]))
		}
		nearest, _ := exact.Float64()
		got, want := recompute(find(t, "sum", types.Float8), batch.Of(values...)), types.AppendFloat(nil, nearest)
		if nearest != 0 && !bytes.Equal([]byte(got), want) {
			t.Fatalf("the sum of %v is %s, want %s", values, got, want)
		}
	}
}

func TestFloatVarianceIsCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		values, n := make([]float64, 1+random.IntN(8)), new(big.Rat)
		var sum, squares big.Rat
		center := math.Ldexp(random.NormFloat64(), random.IntN(800)-400)
		for i := range values {
			values[i] = center * (1 + math.Ldexp(random.NormFloat64(), 20-random.IntN(70)))
			x := new(big.Rat).SetFloat64(values[i])
			sum.Add(&sum, x)
			squares.Add(&squares, x.Mul(x, x))
		}
		deviations, _ := squares.Sub(&squares, sum.Quo(sum.Mul(&sum, &sum), n.SetInt64(int64(len(values))))).Float64()
		want := string(types.AppendFloat(nil, deviations/float64(len(values))))
		if got := recompute(find(t, "var_pop", types.Float8), batch.Of(values...)); got != want {
			t.Fatalf("the variance of %v is %s, want %s", values, got, want)
		}
	}
}

func TestGatheringKeepsArrivalOrderAndWeights(t *testing.T) {
	o := find(t, "string_agg", types.Text)
	first, second := start(o), start(o)
	first.Resize(2)
	second.Resize(1)
	args := []*batch.Vector{batch.Of("b", "a", "c"), batch.Of("-", "+", "")}
	first.Add([]int32{0, 2}, []int32{0, 0, 1}, []int64{2, 1, 1 << 40}, args)
	second.Add([]int32{1}, []int32{0, 0, 0}, batch.Ones(3), args)
	first.Merge(0, second.AppendState(nil, 0))
	if got := describe(first, 0); got != "b-b+a" {
		t.Errorf("got %q", got)
	}
	if got := describe(first, 1); got != "out of memory" {
		t.Errorf("a result of a terabyte gave %q", got)
	}
}

func BenchmarkAccumulators(b *testing.B) {
	const groupCount = 256
	random := rand.New(rand.NewPCG(1, 2))
	groups, ints := make([]int32, batch.Size), make([]int64, batch.Size)
	floats, decimals := make([]float64, batch.Size), make([]types.Numeric, batch.Size)
	for i := range groups {
		groups[i], ints[i] = random.Int32N(groupCount), random.Int64N(1e7)
		floats[i], decimals[i] = float64(ints[i])/100, types.NumericFromScaled(ints[i], 2)
	}
	for _, values := range []*batch.Vector{batch.Of(ints...), batch.Of(floats...), batch.Of(decimals...)} {
		for _, name := range []string{"avg", "max", "stddev"} {
			a, args := start(find(b, name, values.Kind)), []*batch.Vector{values}
			a.Resize(groupCount)
			measure := func(step string, rows int, run func()) {
				b.Run(name+"/"+values.Kind.Name()+"/"+step, func(b *testing.B) {
					for b.Loop() {
						run()
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
				})
			}
			measure("add", batch.Size, func() {
				a.Add(batch.AllRows(batch.Size), groups, batch.Ones(batch.Size), args)
			})
			measure("results", groupCount, func() { a.Results(batch.AllRows(groupCount), nil) })
		}
	}
}
