package format

import (
	"bytes"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const byteOrderMark = "\ufeff"

// signatureSize is enough of a file to tell its encoding.
const signatureSize = 4

// foreignFiles lists the files that are not text, by their first bytes.
var foreignFiles = []struct{ magic, what, hint string }{
	{"\x1f\x8b", "compressed with gzip", decompressHint},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", decompressHint},
	{"BZh9", "compressed with bzip2", decompressHint},
	{"\xfd7zX", "compressed with xz", decompressHint},
	{"\x04\x22\x4d\x18", "compressed with lz4", decompressHint},
	{"PAR1\x15", "in Parquet format", "Read it with ENCODE PARQUET."},
	{"Obj\x01", "in Avro format", "Read it with ENCODE AVRO."},
	{"PK\x03\x04", "a zip archive, or a workbook such as .xlsx", "Unpack the archive, or save the sheet as CSV."},
	{"\xd0\xcf\x11\xe0", "an Office document such as .xls", "Save the sheet as CSV."},
}

const decompressHint = "Decompress it, or compress it once with gzip or zstd."

// Foreign says what a file is, if its first bytes show that it is not text that agrees with ASCII.
func Foreign(head []byte) error {
	for _, f := range foreignFiles {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return badFile("the file is %s", f.what).Hintf("%s", f.hint)
		}
	}
	if isUTF16(signatureOf(head)) {
		return badFile("the file is encoded as UTF-16").
			Hintf("Create the source again with its encoding after ENCODE, as in (encoding = 'utf-16le').")
	}
	return nil
}

// signatureOf returns a file's first bytes, within its first line.
func signatureOf(head []byte) []byte {
	signature, _, _ := bytes.Cut(head[:min(len(head), signatureSize)], []byte("\n"))
	return signature
}

// beginText refuses a foreign file, and returns the length of any other's byte-order mark.
func beginText(head []byte, atEnd bool) (skip int, err error) {
	if len(head) < signatureSize && bytes.IndexByte(head, '\n') < 0 && !atEnd {
		return 0, ErrShort
	}
	if err := Foreign(head); err != nil {
		return 0, err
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
