package format

import (
	"bytes"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const byteOrderMark = "\ufeff"

// signatureSize is enough of a file to tell its encoding.
const signatureSize = 4

// compressions names the compressed formats by their first bytes.
var compressions = map[string]string{
	"\x1f\x8b": "gzip", "\x28\xb5\x2f\xfd": "zstd", "BZh9": "bzip2", "\xfd7zX": "xz", "\x04\x22\x4d\x18": "lz4",
	"PK\x03\x04": "zip",
}

// beginText refuses a file that is compressed or in UTF-16, and returns the length of any other's byte-order mark.
func beginText(head []byte, atEnd bool) (skip int, err error) {
	signature, _, whole := bytes.Cut(head[:min(len(head), signatureSize)], []byte("\n"))
	if len(signature) < signatureSize && !whole && !atEnd {
		return 0, ErrShort
	}
	for magic, name := range compressions {
		if bytes.HasPrefix(signature, []byte(magic)) {
			return 0, badFile("the file is compressed with %s", name).
				Hintf("Decompress it, or compress it once with gzip or zstd.")
		}
	}
	if isUTF16(signature) {
		return 0, badFile("the file is encoded as UTF-16").
			Hintf("Name its encoding after ENCODE, as in (encoding = 'utf-16le').")
	}
	return len(head) - len(bytes.TrimPrefix(head, []byte(byteOrderMark))), nil
}

// isUTF16 reports whether a file starts with UTF-16's byte-order mark, or with every other byte zero.
func isUTF16(s []byte) bool {
	if bytes.HasPrefix(s, []byte("\xff\xfe")) || bytes.HasPrefix(s, []byte("\xfe\xff")) {
		return true
	}
	return len(s) == signatureSize && (s[0]|s[2] == 0) != (s[1]|s[3] == 0) && bytes.Count(s, []byte{0}) == 2
}

func badFile(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.BadCopyFileFormat, format, args...)
}

// line is the end of a line of text.
type line struct {
	// end is where the content stops, before any carriage returns, and next is where the next line starts.
	end, next int
	// terminated is false if the data ran out before a newline.
	terminated bool
}

// lineFrom finds the end of the line that goes on from start.
func lineFrom(data []byte, start int, newline byte) line {
	l := line{end: len(data), next: len(data)}
	if n := bytes.IndexByte(data[start:], newline); n >= 0 {
		l = line{end: start + n, next: start + n + 1, terminated: true}
	}
	for l.end > start && data[l.end-1] == '\r' {
		l.end--
	}
	return l
}
