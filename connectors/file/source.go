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
	// rejectEvery is the least time between rejections of an unusable file that keeps growing.
	rejectEvery time.Duration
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
		rejectEvery: time.Second,
	}, nil
}

func (s *source) Check() error {
	if err := s.pattern.check(); err != nil {
		return err
	}
	files, err := s.pattern.list()
	if err == nil && len(files) == 0 && s.pattern.root() != string(s.pattern) {
		// The glob may be misspelt, or its files may be yet to come.
		return pgerr.New(pgerr.Warning, "no file matches %q", s.pattern)
	}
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
