package socket

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesDoNotDependOnReads(t *testing.T) {
	const stream = "one\r\n\n12345\r\n123456\n1234567890123\ntwo\nend"
	want := []string{"one", "12345", "!12345", "!12345", "two", "!end"}
	for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		var got []string
		_ = (&framer{limit: 5}).frame(cut(strings.NewReader(stream)), func(lines []line) {
			for _, l := range lines {
				got = append(got, strings.Repeat("!", min(len(l.flaw), 1))+string(l.text))
			}
		})
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
