package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// source is a file source's definition. Its limits are fields so that tests can shrink them.
type source struct {
	site
	fields []connectors.Field
	// A source has a decoder and a charset, or else a container.
	decoder   format.Decoder
	charset   charset
	container format.Container

	chunkBytes, maxRecordBytes int
	// stillFor is how long a file must rest before a last line with no newline counts as a record.
	stillFor time.Duration
	// rememberFor is how long a file that has vanished may take to come back without being read again.
	rememberFor time.Duration
	// rejectEvery is the least time between rejections of an unusable file that keeps growing.
	rejectEvery time.Duration

	// snapshots says that each file is read anew when it has been saved and left alone for restFor. One that is empty or
	// gone, as it is while it is being replaced, has graceFor. Nothing waits longer than patience for either.
	snapshots                   bool
	restFor, graceFor, patience time.Duration
	// formatHash tells whether a snapshot was read under the format's present options.
	formatHash uint64
}

// The usual values of the limits of those names.
const (
	stillFor    = 2 * time.Second
	RememberFor = time.Minute
)

func newSource(c connectors.SourceConfig) (connectors.Source, error) {
	p, err := parseSite(c.Options)
	if err != nil {
		return nil, err
	}
	s := &source{
		site: p, fields: c.Fields,
		chunkBytes: 512 << 10, maxRecordBytes: 64 << 20, stillFor: stillFor, rememberFor: RememberFor,
		rejectEvery: time.Second, snapshots: c.Options["mode"] == "snapshot",
		restFor: 250 * time.Millisecond, graceFor: time.Second, patience: 5 * time.Second,
		formatHash: hashOptions(c.Format.Options),
	}
	if p.location != nil && p.location.Immutable {
		s.stillFor = math.MinInt64 // an object is whole when it appears
	}
	if s.snapshots {
		if err := checkSnapshotFields(c.Fields); err != nil {
			return nil, err
		}
	}
	if err := s.chooseEncoding(c); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) chooseEncoding(c connectors.SourceConfig) error {
	encoding, err := encodings.Find(c.Format.Encoding)
	switch {
	case err != nil:
		return err
	case encoding.NewDecoder != nil:
		return s.chooseDecoder(encoding, c)
	case encoding.NewContainer == nil:
		return pgerr.Unsupported("ENCODE %s for files", strings.ToUpper(encoding.Name))
	case c.Format.Envelope != "plain":
		return pgerr.Unsupported("FORMAT %s for files of %s", strings.ToUpper(c.Format.Envelope),
			strings.ToUpper(encoding.Name)).Hintf("Use FORMAT PLAIN.")
	}
	s.container, err = encoding.NewContainer(c)
	return err
}

func (s *source) chooseDecoder(encoding *format.Encoding, c connectors.SourceConfig) (err error) {
	if s.charset, c.Format.Options, err = takeCharset(c.Format.Options); err != nil {
		return err
	}
	if s.decoder, err = encoding.NewDecoder(c); s.charset.narrow != nil {
		s.decoder = narrowDecoder{s.decoder, s.charset.narrow}
	}
	return err
}

// firstRoute is how a file is read until its first bytes call for another way.
func (s *source) firstRoute() route {
	if s.container != nil {
		return inOrder
	}
	return inPlace
}

func (s *source) Check() error {
	finder := s.finder(context.Background())
	defer finder.close()
	if err := finder.check(); err != nil {
		return err
	}
	files, err := finder.list()
	if err == nil && len(files) == 0 && s.hasWildcards() {
		// The glob may be misspelt, or its files may be yet to come.
		return pgerr.New(pgerr.Warning, "no file matches %q", s.pattern)
	}
	return err
}

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	reader := &scanner{source: s, scope: scope, files: s.finder(cmp.Or(scope.Context, context.Background()))}
	var scan connectors.Scanner = reader
	if s.snapshots {
		scan = &mirror{reader: reader}
	}
	if remote, ok := reader.files.(*shelf); ok {
		return &paced{Scanner: scan, shelf: remote}
	}
	return scan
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
