package batch

import (
	"bytes"
	"cmp"
	"flag"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/millrace-db/millrace/sql/types"
)

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestVectorsAreArrowArrays(t *testing.T) {
	words, numbers := NewBuilder(types.Text, 0), NewBuilder(types.Int8, 0)
	words.AppendString("mill")
	words.AppendNull()
	words.AppendString("race")
	Append(numbers, int64(-7))
	Append(numbers, int64(8))
	numbers.AppendNull()
	for want, c := range map[string]struct {
		arrow.DataType
		*Vector
	}{
		`["mill" (null) "race"]`: {arrow.BinaryTypes.LargeString, words.Finish()},
		`[-7 8 (null)]`:          {arrow.PrimitiveTypes.Int64, numbers.Finish()},
	} {
		buffers := []*memory.Buffer{memory.NewBufferBytes(c.Valid), memory.NewBufferBytes(c.Data)}
		if c.Offsets != nil {
			buffers = slices.Insert(buffers, 1, memory.NewBufferBytes(bytesOf(c.Offsets)))
		}
		if got := array.MakeFromData(array.NewData(c.DataType, c.Len, buffers, nil, array.UnknownNullCount, 0)).String(); got != want {
			t.Errorf("Arrow reads %s, want %s", got, want)
		}
	}
}

type sample struct {
	text  *string
	small *int16
	float *float64
}

func samples(t *rapid.T) ([]sample, []*Vector) {
	floats := []float64{0, math.Copysign(0, -1), 1.5, -1.5, math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN(), 5e-324}
	rows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) sample {
		return sample{
			rapid.Ptr(rapid.SampledFrom([]string{"", "a", "ab", "é", strings.Repeat("z", 127)}), true).Draw(t, "text"),
			rapid.Ptr(rapid.SampledFrom([]int16{math.MinInt16, -1, 0, 255, 256}), true).Draw(t, "small"),
			rapid.Ptr(rapid.SampledFrom(floats), true).Draw(t, "float"),
		}
	}), 1, 20).Draw(t, "rows")
	texts, smalls, reals := NewBuilder(types.Text, 0), NewBuilder(types.Int2, 0), NewBuilder(types.Float8, 0)
	for _, row := range rows {
		appendOptional(texts, row.text, (*Builder).AppendString)
		appendOptional(smalls, row.small, Append)
		appendOptional(reals, row.float, Append)
	}
	return rows, []*Vector{texts.Finish(), smalls.Finish(), reals.Finish()}
}

func appendOptional[T any](b *Builder, value *T, add func(*Builder, T)) {
	if value == nil {
		b.AppendNull()
	} else {
		add(b, *value)
	}
}

func compareOptional[T any](a, b *T, order Order, compare func(T, T) int) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil || b == nil:
		if (a == nil) == order.NullsFirst {
			return -1
		}
		return 1
	case order.Descending:
		return compare(*b, *a)
	}
	return compare(*a, *b)
}

func TestKeysSortAsSQL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := samples(t)
		orders := rapid.SliceOfN(rapid.Make[Order](), 3, 3).Draw(t, "orders")
		var keys Packed
		keys.EncodeKeys(columns, orders, len(rows))
		for i, a := range rows {
			for j, b := range rows {
				want := cmp.Or(
					compareOptional(a.text, b.text, orders[0], strings.Compare),
					compareOptional(a.small, b.small, orders[1], cmp.Compare),
					compareOptional(a.float, b.float, orders[2], types.CompareFloat),
				)
				if got := bytes.Compare(keys.At(i), keys.At(j)); got != want {
					t.Fatalf("rows %d and %d compare as %d, want %d", i, j, got, want)
				}
			}
		}
	})
}

func TestRowsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := samples(t)
		wanted := rapid.SliceOfN(rapid.Bool(), 3, 3).Draw(t, "wanted")
		var packed Packed
		packed.EncodeRows(columns, len(rows))
		encoded := make([][]byte, len(rows))
		for i := range encoded {
			encoded[i] = packed.At(i)
		}
		for c, got := range DecodeRows(encoded, []types.Kind{types.Text, types.Int2, types.Float8}, wanted) {
			if (got != nil) != wanted[c] {
				t.Fatalf("column %d: got %v, wanted = %v", c, got, wanted[c])
			}
			if want := columns[c]; got != nil &&
				(!bytes.Equal(got.Data, want.Data) || !bytes.Equal(got.Valid, want.Valid) || !slices.Equal(got.Offsets, want.Offsets)) {
				t.Fatalf("column %d: got %v, want %v", c, got, want)
			}
		}
	})
}

func TestUnrolledRepeatsRowsByWeight(t *testing.T) {
	counts := map[int32]int64{}
	for b := range (&Batch{Columns: []*Vector{Of[int32](1, 2, 3)}, Weights: []int64{2, -3 * int64(Size), 1}}).Unrolled {
		if b.Len() > Size+2 {
			t.Errorf("a batch has %d rows", b.Len())
		}
		for i, value := range Fixed[int32](b.Columns[0]) {
			if w := b.Weights[i]; w == 1 || w == -1 {
				counts[value] += w
			}
		}
	}
	if want := map[int32]int64{1: 2, 2: -3 * int64(Size), 3: 1}; !reflect.DeepEqual(counts, want) {
		t.Errorf("got %v, want %v", counts, want)
	}
}
