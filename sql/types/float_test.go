package types

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func checkFloatText[T Float](t *testing.T, cases map[string]string) {
	for text, want := range cases {
		value, err := ParseFloat[T](text)
		if got := numberOutcome(string(AppendFloat(nil, value)), err); got != want {
			t.Errorf("%q as %s gives %s, want %s", text, KindFor[T](), got, want)
		}
	}
}

func TestFloatText(t *testing.T) {
	checkFloatText[float64](t, map[string]string{
		"-0": "-0", "0e-999": "0", " +1.50 ": "1.5", ".0001": "0.0001", "0.00001": "1e-05", "0x10": "16",
		"999999999999999": "999999999999999", "1e15": "1e+15", "1e23": "9.999999999999999e+22", "5e-324": "5e-324",
		"-nan": "NaN", "INF": "Infinity", "-infinity": "-Infinity", "1e309": "22003", "1e-400": "22003",
		"": "22P02", ".": "22P02", "1e": "22P02", "1_0": "22P02", "1,5": "22P02",
	})
	checkFloatText[float32](t, map[string]string{
		"0.1": "0.1", "0.0001": "0.0001", "999999": "999999", "1000000": "1e+06", "16777217": "1.6777216e+07",
		"1e39": "22003", "1e-46": "22003",
	})
}

func TestParseFloatFastPathRoundsCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		text := NumericFromScaled(random.Int64()>>random.IntN(63), random.Int32N(18)).String()
		single, _ := ParseFloat[float32](text)
		double, _ := ParseFloat[float64](text)
		wantSingle, _ := strconv.ParseFloat(text, 32)
		wantDouble, _ := strconv.ParseFloat(text, 64)
		if float64(single) != wantSingle || double != wantDouble {
			t.Fatalf("%s gives %v and %v", text, single, double)
		}
	}
}

func BenchmarkParseFloat(b *testing.B) {
	for b.Loop() {
		_, _ = ParseFloat[float64]("15002.125")
	}
}
