package format

import (
	"bytes"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const byteOrderMark = "\ufeff"

// signatureSize is enough of a file to see its byte-order mark or signature.
const signatureSize = 4

// foreignFiles are the kinds of file most often mistaken for UTF-8 text. The first that matches is right.
var foreignFiles = []struct{ signature, what, hint string }{
	{"\xff\xfe\x00\x00", "encoded as UTF-32", convertHint},
	{"\x00\x00\xfe\xff", "encoded as UTF-32", convertHint},
	{"\xff\xfe", "encoded as UTF-16", convertHint},
	{"\xfe\xff", "encoded as UTF-16", convertHint},
	{"\x1f\x8b", "compressed with gzip", "Decompress it first."},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "Decompress it first."},
	{"PK\x03\x04", "a zip archive or a spreadsheet", "Unpack it, or save it as CSV."},
}

const convertHint = "Convert it to UTF-8, for example with iconv."

// beginText refuses a file that is not UTF-8 text, and returns the length of its byte-order mark.
func beginText(head []byte, atEnd bool) (skip int, err error) {
	if len(head) < signatureSize && !atEnd && bytes.IndexByte(head, '\n') < 0 {
		return 0, ErrShort
	}
	for _, f := range foreignFiles {
		if bytes.HasPrefix(head, []byte(f.signature)) {
			return 0, badFile("the file is %s", f.what).Hintf("%s", f.hint)
		}
	}
	if isUnmarkedUTF16(head) {
		return 0, badFile("the file is encoded as UTF-16").Hintf(convertHint)
	}
	return len(head) - len(bytes.TrimPrefix(head, []byte(byteOrderMark))), nil
}

// isUnmarkedUTF16 reports whether every other byte of the signature is zero.
func isUnmarkedUTF16(head []byte) bool {
	if len(head) < signatureSize || bytes.IndexByte(head[:signatureSize-1], '\n') >= 0 {
		return false
	}
	return (head[0] == 0) == (head[2] == 0) && (head[1] == 0) == (head[3] == 0) && (head[0] == 0) != (head[1] == 0)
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
