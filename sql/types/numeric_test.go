package types

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func mustNumeric(t testing.TB, text string) Numeric {
	t.Helper()
	n, err := ParseNumeric(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// numberOutcome returns the text of a result, or else the code of its error.
func numberOutcome(text string, err error) string {
	if err != nil {
		return string(pgerr.From(err).Code)
	}
	return text
}

func TestParseNumeric(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "-0.00": "0.00", "5.": "5", "-.5": "-0.5", " +007.50\n": "7.50", "1.5e3": "1500", "15E-3": "0.015",
		"0e999999": "0", "nan": "NaN", "-INF": "-Infinity", " +Infinity ": "Infinity",
		"10000000000000000000000.01": "10000000000000000000000.01", "1e131071": "1" + strings.Repeat("0", 131071),
		"1e131072": "22003", "1e-16384": "22003", "0e99999999999": "22003",
		"": "22P02", ".": "22P02", "-": "22P02", "1e": "22P02", "1.2.3": "22P02", "1_0": "22P02", "-nan": "22P02",
	} {
		n, err := ParseNumeric(text)
		if got := numberOutcome(n.String(), err); got != want {
			t.Errorf("%q gives %.40s, want %.40s", text, got, want)
		}
	}
}

func TestNumericFit(t *testing.T) {
	for _, c := range []struct {
		text             string
		precision, scale int32
		want             string
	}{
		{"1.005", 4, 2, "1.01"}, {"-7", 4, 2, "-7.00"}, {"99.995", 4, 2, "22003"}, {"0", 2, 2, "0.00"},
		{"1250", 2, -2, "1300"}, {"9950", 2, -2, "22003"}, {"0.00123", 2, 4, "0.0012"}, {"0.01", 2, 4, "22003"},
		{"NaN", 1, 0, "NaN"}, {"Infinity", 9, 0, "22003"},
	} {
		field := Type{Kind: NumericKind, Limited: true, Precision: c.precision, Scale: c.scale}
		n, err := mustNumeric(t, c.text).Fit(field)
		if got := numberOutcome(n.String(), err); got != c.want {
			t.Errorf("%s as numeric(%d,%d) is %s, want %s", c.text, c.precision, c.scale, got, c.want)
		}
	}
}

// TestNumericFormats pins the formats that outlive a process or cross the network.
func TestNumericFormats(t *testing.T) {
	for _, c := range []struct{ text, stored, key, wire string }{
		{"0.00", "020000000000000000", "02", "0000000000000002"},
		{"12345.60", "0280d6120000000000", "030040040d233900", "0003000100000002000109291770"},
		{"-0.001", "03ffffffffffffffff", "01ffc002f4ff", "0001ffff40000003000a"},
		{"NaN", "fb", "05", "00000000c0000000"},
	} {
		n := mustNumeric(t, c.text)
		for want, got := range map[string][]byte{
			c.stored: n.AppendStored(nil), c.key: n.AppendKey(nil), c.wire: n.AppendBinary(nil),
		} {
			if hex.EncodeToString(got) != want {
				t.Errorf("%s is written as %x, want %s", c.text, got, want)
			}
		}
	}
	for _, wire := range []string{
		"00", "0001000000000000", "0000000012340000", "0000000000004000", "00010000000000002710",
	} {
		src, _ := hex.DecodeString(wire)
		if _, err := NumericFromBinary(src); !pgerr.Is(err, pgerr.InvalidBinaryRepresentation) {
			t.Errorf("%s gives %v", wire, err)
		}
	}
}

// randomNumeric favours the values at which the representation changes.
func randomNumeric(t *testing.T, random *rand.Rand) (Numeric, *big.Rat) {
	coefficient := new(big.Int).Lsh(big.NewInt(1), []uint{0, 3, 62, 63, 64, 125, 126, 127, 128, 200}[random.IntN(10)])
	coefficient.Add(coefficient, big.NewInt(random.Int64N(3)-1))
	text := []string{"", "-"}[random.IntN(2)] + coefficient.String() +
		[]string{"", ".0", ".000", "e-1", "e-19", "e-40", "e-250", "e5"}[random.IntN(8)]
	exact, _ := new(big.Rat).SetString(text)
	return mustNumeric(t, text), exact
}

func TestNumericAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, x := randomNumeric(t, random)
		b, y := randomNumeric(t, random)
		check := func(op string, apply func(Numeric) (Numeric, error), exact *big.Rat) {
			got, err := apply(b)
			want := mustNumeric(t, exact.FloatString(int(got.Scale())))
			if err != nil || !bytes.Equal(got.AppendStored(nil), want.AppendStored(nil)) {
				t.Fatalf("%s %s %s = %s, %v; want %s", a, op, b, got, err, want)
			}
		}
		check("+", a.Add, new(big.Rat).Add(x, y))
		check("-", a.Sub, new(big.Rat).Sub(x, y))
		check("*", a.Mul, new(big.Rat).Mul(x, y))
		if y.Sign() != 0 {
			check("/", a.Div, new(big.Rat).Quo(x, y))
		}
		if want := x.Cmp(y); a.Compare(b) != want || bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) != want {
			t.Fatalf("%s and %s are misordered", a, b)
		}
		received, err := NumericFromBinary(a.AppendBinary(nil))
		if err != nil || received.String() != a.String() || StoredNumeric(a.AppendStored(nil)).String() != a.String() {
			t.Fatalf("%s does not survive a round trip: %v", a, err)
		}
	}
}

func TestNumericOrderOfClasses(t *testing.T) {
	ascending := strings.Fields("-Infinity -1e131071 -1e-16383 0 1e-16383 1e131071 Infinity NaN")
	for i, left := range ascending {
		for j, right := range ascending {
			a, b, want := mustNumeric(t, left), mustNumeric(t, right), cmp.Compare(i, j)
			if a.Compare(b) != want || bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) != want {
				t.Errorf("%s and %s are misordered", left, right)
			}
		}
	}
}

func TestNarrowNumericsDoNotAllocate(t *testing.T) {
	buffer := make([]byte, 0, 256)
	allocations := testing.AllocsPerRun(10, func() {
		n, _ := ParseNumeric("15002.125")
		n, _ = n.Mul(NumericFromScaled(908, 3))
		n, _ = n.Div(NumericFromInt(3))
		n, _ = n.Add(numericOne)
		rounded, _ := StoredNumeric(n.AppendStored(buffer)).Round(2)
		n.AppendBinary(n.AppendKey(rounded.AppendText(buffer)))
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkParseNumeric(b *testing.B) {
	for b.Loop() {
		_, _ = ParseNumeric("15002.125")
	}
}
