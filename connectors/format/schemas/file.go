package schemas

import (
	"errors"
	"io"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// ReadAt returns some bytes of a file, or format.ErrShort if it ends before they do.
func ReadAt(file *io.SectionReader, offset, size int64) ([]byte, error) {
	if size > file.Size()-offset {
		return nil, format.ErrShort
	}
	data := make([]byte, size)
	switch n, err := file.ReadAt(data, offset); {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, format.ErrShort
	default:
		return nil, err
	}
}

// Blameless strips an error of its SQLSTATE, with which it would reject the file that was being opened.
func Blameless(err error) error { return errors.New(err.Error()) }

// CheckPlain fails unless a source of files has FORMAT PLAIN.
func CheckPlain(f connectors.Format) error {
	if f.Envelope == "plain" {
		return nil
	}
	return pgerr.Unsupported("FORMAT %s for files of %s", strings.ToUpper(f.Envelope), strings.ToUpper(f.Encoding)).
		Hintf("Use FORMAT PLAIN.")
}
