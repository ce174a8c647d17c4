package schemas

import (
	"errors"
	"io"

	"github.com/millrace-db/millrace/connectors/format"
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
