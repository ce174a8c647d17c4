// Package millrace embeds the database in a Go program. It is the only package of this module whose API is kept from
// one release to the next; docs/embedding.md is its manual.
//
// Register any connectors and functions, Open a store, and Connect a session for each goroutine that runs SQL.
package millrace

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const defaultMemory = 2 << 30

// Options configure a store. The zero value has the defaults of the millrace command.
type Options struct {
	// Workers is how many goroutines run each view. The default is one for each processor.
	Workers int
	// Memory is the bytes for state, caches and queries. The default is 2 GiB.
	Memory int64
	// SecretKeyFile holds the key that encrypts secrets. The default is the store's folder with .key added.
	SecretKeyFile string
	// Logger is told of failures in the background, and of the notices that statements give. The default discards them.
	Logger *slog.Logger
}

// Store is an open database, whose views, sources and sinks run until it is closed. It is safe for concurrent use.
type Store struct {
	engine  *engine.Engine
	logger  *slog.Logger
	closing func() error

	mu sync.Mutex
	// sessions is nil once the store is closing.
	sessions map[*Session]bool
}

// ErrClosed is the error of a store or session that has been closed.
var ErrClosed = errors.New("millrace: the store or session is closed")

// Open opens or creates the store in a folder, which only one process can have open.
func Open(dir string, options Options) (*Store, error) {
	if dir == "" || options.Memory < 0 {
		return nil, public(pgerr.New(pgerr.InvalidParameterValue, "a store needs a folder, and memory that is not negative"))
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, public(err)
	}
	s := &Store{logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), sessions: map[*Session]bool{}}
	s.closing = sync.OnceValue(s.close)
	s.engine, err = engine.Open(engine.Options{
		Dir:           dir,
		SecretKeyFile: cmp.Or(options.SecretKeyFile, dir+".key"),
		Workers:       cmp.Or(options.Workers, min(runtime.GOMAXPROCS(0), state.Partitions)),
		Memory:        cmp.Or(options.Memory, defaultMemory),
		Logger:        s.logger,
	})
	if err != nil {
		return nil, public(err)
	}
	return s, nil
}

// Connect opens a session as the first superuser, in the database millrace.
func (s *Store) Connect() (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		return nil, ErrClosed
	}
	inner, err := s.engine.Connect(engine.Superuser, engine.DefaultDatabase, nil, client{s.logger})
	if err != nil {
		return nil, public(err)
	}
	session := newSession(s, inner)
	s.sessions[session] = true
	return session, nil
}

func (s *Store) forget(session *Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session)
}

// Close closes every session, commits what the sources have read, and closes the store.
func (s *Store) Close() error { return s.closing() }

func (s *Store) close() error {
	s.mu.Lock()
	sessions := s.sessions
	s.sessions = nil
	s.mu.Unlock()
	// One session may be waiting for another's lock, and must not get it and go on.
	for session := range sessions {
		session.end()
	}
	for session := range sessions {
		session.Close()
	}
	return public(s.engine.Close())
}

// client is the other end of every session.
type client struct{ logger *slog.Logger }

var errCopy = pgerr.Unsupported("STDIN or STDOUT in an embedded session").Hintf("Use INSERT, SELECT or a file source.")

func (c client) Notice(severity string, n *pgerr.Error) {
	log := c.logger.Info
	if severity == "WARNING" {
		log = c.logger.Warn
	}
	log(n.Message, "detail", n.Detail, "hint", n.Hint)
}

func (client) CopyIn(bool, int) (io.Reader, error)       { return nil, errCopy }
func (client) CopyOut(bool, int) (io.WriteCloser, error) { return nil, errCopy }

// Error is a failure in PostgreSQL's terms.
type Error struct {
	// Code is the SQLSTATE, such as 23505.
	Code                  string
	Message, Detail, Hint string
}

func (e *Error) Error() string { return e.Message + " (SQLSTATE " + e.Code + ")" }

func public(err error) error {
	if err == nil {
		return nil
	}
	e := pgerr.From(err)
	return &Error{Code: string(e.Code), Message: e.Message, Detail: e.Detail, Hint: e.Hint}
}
