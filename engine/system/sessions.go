package system

import (
	"net/netip"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/types"
)

// Live is what the session that asks knows of itself and of the others.
type Live interface {
	// Setting returns a parameter's value, and InitialSetting the one that RESET goes back to.
	Setting(name string) (string, error)
	InitialSetting(name string) string
	Processes() []Process
	PreparedStatements() []PreparedStatement
	Cursors() []Cursor
}

// Process is a session as others see it. A time is zero if there has been no such event.
type Process struct {
	ID             int32
	Database, Role catalog.ID
	Application    string
	Address        netip.AddrPort
	// Query is the running statement or the last, with its secrets masked.
	State, Query                                            string
	Started, TransactionStarted, QueryStarted, StateChanged time.Time
}

// PreparedStatement is a statement that PREPARE or the protocol has given a name.
type PreparedStatement struct {
	Name, Text string
	Prepared   time.Time
	Parameters []types.Kind
	FromSQL    bool
	Runs       int64
}

// Cursor is an open cursor.
type Cursor struct {
	Name, Text               string
	Held, Binary, Scrollable bool
	Declared                 time.Time
}
