package engine

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// A query is shown up to shownLength, as in PostgreSQL. More is kept, since a password is known by what follows it too.
const (
	shownLength = 1023
	keptLength  = 8 << 10
)

var _ system.Live = sessionInfo{}

// Peer is a Client at the end of a connection. Any goroutine may call its methods.
type Peer interface {
	Address() netip.AddrPort
	// Interrupt cancels the running statement, if there is one, and Terminate ends the connection.
	Interrupt()
	Terminate()
	// ServerSettings returns the values of the parameters that describe the server it came to.
	ServerSettings() map[string]string
}

// process is the part of a session that others may look at.
type process struct {
	// fixed holds what never changes. The peer may be nil.
	fixed system.Process
	peer  Peer
	// ended is closed with the session.
	ended chan struct{}

	mu           sync.Mutex
	state, query string
	settings     *settings.Values
	// A time is zero if there is none.
	transactionStarted, queryStarted, stateChanged types.Timestamptz
}

// publish shows a session to the others. The engine must be locked.
func (s *Session) publish() {
	p, now := s.process, s.engine.timeOfDay()
	p.fixed = system.Process{ID: s.processID, Database: s.database.ID, Role: s.login, Started: timeOf(now)}
	p.state, p.settings, p.stateChanged = "idle", s.settings, now
	if p.peer != nil {
		p.fixed.Address = p.peer.Address()
	}
	s.engine.processes[s.processID] = p
}

// Resume notes that a statement which was suspended between its rows is running again.
func (s *Session) Resume(p *Prepared) { s.showActive(p, s.engine.timeOfDay()) }

func (s *Session) showActive(statement *Prepared, now types.Timestamptz) {
	p, began := s.process, now
	if s.block != nil {
		began = s.block.began
	}
	p.mu.Lock()
	p.state, p.query, p.settings = "active", statement.shown, s.settings
	p.transactionStarted, p.queryStarted, p.stateChanged = began, now, now
	p.mu.Unlock()
}

func (s *Session) showIdle() {
	p, now := s.process, s.engine.timeOfDay()
	state, began := "idle", types.Timestamptz(0)
	switch s.Status() {
	case 'T':
		state, began = "idle in transaction", s.block.began
	case 'E':
		state = "idle in transaction (aborted)"
	}
	p.mu.Lock()
	p.state, p.settings, p.transactionStarted, p.stateChanged = state, s.settings, began, now
	p.mu.Unlock()
}

// keptText returns what stays in memory of a statement that has ended. Masking is slow, so unless the statement is of a
// kind that holds secrets, it is left until someone looks.
func keptText(stmt parser.Statement) string {
	text := stmt.Text
	if stmt.MayHoldSecret() {
		text = parser.Mask(text)
	}
	if len(text) > keptLength {
		return strings.Clone(text[:keptLength])
	}
	return text
}

func (p *process) describe() system.Process {
	d := p.fixed
	p.mu.Lock()
	_, d.Application, _ = p.settings.Get("application_name")
	d.State, d.Query = p.state, p.query
	d.TransactionStarted, d.QueryStarted = timeOf(p.transactionStarted), timeOf(p.queryStarted)
	d.StateChanged = timeOf(p.stateChanged)
	p.mu.Unlock()
	d.Query = strings.ToValidUTF8(parser.Mask(d.Query)[:min(len(d.Query), shownLength)], "")
	return d
}

func timeOf(t types.Timestamptz) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.Time()
}

// Processes implements system.Live.
func (s sessionInfo) Processes() (all []system.Process) {
	s.engine.mu.Lock()
	live := slices.Collect(maps.Values(s.engine.processes))
	s.engine.mu.Unlock()
	for _, p := range live {
		all = append(all, p.describe())
	}
	slices.SortFunc(all, func(a, b system.Process) int { return cmp.Compare(a.ID, b.ID) })
	return all
}
