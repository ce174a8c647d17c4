package types

import (
	"fmt"
	"testing"
)

func checkParseInt[T Integer](t *testing.T, cases map[string]string) {
	for text, want := range cases {
		value, err := ParseInt[T](text)
		if got := numberOutcome(fmt.Sprint(value), err); got != want {
			t.Errorf("%q as %s gives %s, want %s", text, KindFor[T](), got, want)
		}
	}
}

func TestParseInt(t *testing.T) {
	checkParseInt[int16](t, map[string]string{"-32768": "-32768", "32768": "22003", "000000000000000000001": "1"})
	checkParseInt[int32](t, map[string]string{
		" +12\t": "12", "-0": "0", "2147483648": "22003",
		"": "22P02", "-": "22P02", "1.0": "22P02", "1 2": "22P02", "0x1": "22P02", "1_0": "22P02",
	})
	checkParseInt[int64](t, map[string]string{
		"-9223372036854775808": "-9223372036854775808", "9223372036854775808": "22003",
	})
}

func BenchmarkParseInt(b *testing.B) {
	for b.Loop() {
		_, _ = ParseInt[int64]("1500212")
	}
}
