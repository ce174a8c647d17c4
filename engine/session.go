package engine

import (
	"io"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Client is the other end of a session.
type Client interface {
	// Notice passes on a message whose severity is NOTICE or WARNING.
	Notice(severity string, n *pgerr.Error)
	// CopyIn returns the data of COPY FROM STDIN.
	CopyIn(binary bool, columns int) (io.Reader, error)
	// CopyOut takes the data of COPY TO STDOUT, a row to a Write. It is closed only on success.
	CopyOut(binary bool, columns int) (io.WriteCloser, error)
}

// Flusher is a Client that may be holding rows back. A statement that has no end flushes them before it waits.
type Flusher interface{ Flush() }

// Session is one user's connection to one database.
type Session struct {
	engine *Engine
	client Client
	// login is the role that connected. The settings have those that it has become.
	login     catalog.ID
	database  *catalog.Object
	processID int32
	// initial is what RESET goes back to.
	settings, initial *settings.Values
	// reported is the settings at the last call of Reported.
	reported *settings.Values
	// block is the open transaction, or nil.
	block      *block
	era        Era
	locks      *locks.Owner
	cache      statementCache
	cursors    map[string]*cursor
	statements map[string]*Named
	process    *process
}

// Connect opens a session for a user who has been authenticated, with the settings that the client asks for.
func (e *Engine) Connect(user, database string, asked map[string]string, client Client) (*Session, error) {
	s := e.newSession(client)
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.clock.Now()
	defer now.Release()
	if err := (names{s, now.Catalog}).logIn(user, database, asked); err != nil {
		return nil, err
	}
	if peer, ok := client.(Peer); ok {
		s.process.peer, s.settings = peer, s.settings.Serving(peer.ServerSettings())
	}
	s.admit()
	s.publish()
	return s, nil
}

// twin opens another session like this one, which no limit refuses.
func (s *Session) twin(client Client) *Session {
	twin := s.engine.newSession(client)
	twin.login, twin.database, twin.settings = s.login, s.database, s.settings
	s.engine.mu.Lock()
	defer s.engine.mu.Unlock()
	twin.admit()
	return twin
}

func (e *Engine) newSession(client Client) *Session {
	return &Session{
		engine: e, client: client, processID: e.lastProcess.Add(1), locks: &locks.Owner{}, cursors: map[string]*cursor{},
		statements: map[string]*Named{}, process: &process{ended: make(chan struct{})},
	}
}

// admit counts a session that has its role, database and settings. The engine must be locked.
func (s *Session) admit() {
	s.initial = s.settings
	s.engine.sessions[s.database.ID]++
	s.engine.sessions[s.login]++
}

// Close rolls back any open transaction and ends the session.
func (s *Session) Close() {
	s.rollback()
	s.closeCursors(everyCursor)
	s.closeTemporary()
	s.releaseAdvisory()
	s.forgetSequences()
	s.engine.mu.Lock()
	defer s.engine.mu.Unlock()
	s.engine.sessions[s.database.ID]--
	s.engine.sessions[s.login]--
	if s.engine.processes[s.processID] != nil {
		delete(s.engine.processes, s.processID)
		close(s.process.ended)
	}
}

// ProcessID returns the number by which a cancel request names the session.
func (s *Session) ProcessID() int32 { return s.processID }

// IsSuperuser reports whether the role that connected is one.
func (s *Session) IsSuperuser() bool {
	now := s.engine.clock.Now()
	defer now.Release()
	return now.Catalog.As(s.login).IsSuperuser()
}

// SchemaName returns the name of the schema that an error names by its identifier, or nothing. Call it before Fail.
func (s *Session) SchemaName(id catalog.ID) string {
	now := s.engine.clock.Now()
	defer now.Release()
	schema := now.Catalog.Object(id)
	if s.block != nil {
		if i := slices.IndexFunc(s.block.Created(), func(o *catalog.Object) bool { return o.ID == id }); i >= 0 {
			schema = s.block.Created()[i]
		}
	}
	if schema == nil {
		return ""
	}
	return schema.Name
}

// Zone returns the session's time zone.
func (s *Session) Zone() *time.Location { return s.settings.Zone }

// Reported returns the settings that the protocol announces, and whether any setting may have changed since the last
// call. The caller must not change the map.
func (s *Session) Reported() (_ map[string]string, changed bool) {
	changed, s.reported = s.settings != s.reported, s.settings
	return s.settings.Reported, changed
}

func (s *Session) notice(n *pgerr.Error) {
	if !s.settings.Quiet {
		s.client.Notice("NOTICE", n)
	}
}

func (s *Session) warn(w *pgerr.Error) {
	if !s.settings.Silent {
		s.client.Notice("WARNING", w)
	}
}
