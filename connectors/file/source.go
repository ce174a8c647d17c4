package file

import (
	"errors"
	"io/fs"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// source is a file source's definition. Its limits are fields so that tests can shrink them.
type source struct {
	pattern pattern
	decoder format.Decoder
	fields  []connectors.Field

	chunkBytes, maxRecordBytes int
	// stillFor is how long a file must rest before a last line with no newline counts as a record.
	stillFor time.Duration
	// rememberFor is how long a file that has vanished may take to come back without being read again.
	rememberFor time.Duration
}

func newSource(c connectors.SourceConfig) (connectors.Source, error) {
	p, err := parsePattern(c.Options["path"])
	if err != nil {
		return nil, err
	}
	decoder, err := format.NewDecoder(c)
	if err != nil {
		return nil, err
	}
	return &source{
		pattern: p, decoder: decoder, fields: c.Fields,
		chunkBytes: 512 << 10, maxRecordBytes: 64 << 20, stillFor: 2 * time.Second, rememberFor: time.Minute,
	}, nil
}

func (s *source) Check() error {
	if err := s.pattern.check(); err != nil {
		return err
	}
	_, err := s.pattern.list()
	return err
}

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	return &scanner{source: s, scope: scope}
}

// cannotRead turns a failed system call into the user's error.
func cannotRead(path string, err error) error {
	code := pgerr.IOError
	switch {
	case isAbsent(err):
		code = pgerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = pgerr.InsufficientPrivilege
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return pgerr.New(code, "could not read %q: %v", path, err)
}
