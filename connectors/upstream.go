package connectors

import (
	"context"
	"encoding/json"

	"github.com/millrace-db/millrace/sql/types"
)

// Upstream is a database whose tables are captured: each is read whole once, and then follows the database's log. It
// connects when it is first used. Follow may run beside one other method, and Close beside none.
type Upstream interface {
	// Describe returns the columns of the table that some options name, and those that identify its rows in the log. There
	// are none of those if the log has whole rows and the table no key. It fails if the table cannot be captured.
	Describe(ctx context.Context, options map[string]string) (columns []types.Column, key []string, _ error)
	// Snapshot emits a table's rows as of one moment, and returns that as a place in the log. If the table is to be
	// followed, it first has upstream keep the log from there on.
	Snapshot(ctx context.Context, table Captured, followed bool, emit func(Row) error) (Place, error)
	// Follow reads the log from the earliest place of the tables, of which there may be none, until it fails, the context
	// ends or no table can go on. Its first call of Commit says that it has connected.
	Follow(ctx context.Context, tables []Captured, to Follower) error
	// Survey says where the log ends now. If asked to insist, that is beyond every transaction that has committed.
	Survey(ctx context.Context, tables []Captured, insist bool) (Survey, error)
	// Release removes whatever upstream keeps for this identity. There may be nothing.
	Release(ctx context.Context) error
	Close()
}

// Mark is a point in a log. Later ones are greater, and none is 0.
type Mark uint64

// Place is how far a captured table has come. Its JSON is a stored format.
type Place struct {
	// Mark says that it has every transaction that ends there or before, and no other.
	Mark Mark `json:"mark"`
	// State is the connector's own, such as what it knows of the table's columns there.
	State json.RawMessage `json:"state,omitempty"`
	// Stopped, unless it is empty, says why the table can go no further.
	Stopped string `json:"stopped,omitempty"`
}

// Captured is a table of ours, and the one upstream that its options name. Two may name the same.
type Captured struct {
	Options map[string]string
	// Columns names those that a Row has, and Key is the positions of the primary key among them, or nil.
	Columns []string
	Key     []int
	Place
}

// Row has a value for each of a captured table's columns.
type Row []Value

// Value is in the text form that PostgreSQL would read, unless it is NULL or not known.
type Value struct {
	Text string
	Null bool
	// Unchanged stands for what the row had before an update.
	Unchanged bool
}

// Change inserts a row if only New is set, deletes one if only Old is, and empties the table if neither is. If the
// table has a key, Old needs only that, and an update that keeps the key can do without it.
type Change struct {
	// Table is a position among those that Follow was given.
	Table    int
	Old, New Row
}

// Transaction is a whole one from the log, or only the news that the log has been read to End.
type Transaction struct {
	End     Mark
	Changes []Change
	// States has the new ones of some tables, and Stops why others can go no further.
	States map[int]json.RawMessage
	Stops  map[int]string
}

// Follower takes a log.
type Follower interface {
	// Commit waits while too much has yet to be applied. A table that has the transaction already ignores its changes and
	// its state. The follower takes the rows for its own.
	Commit(Transaction) error
	// Durable returns a mark before which the log will never be needed again, or 0.
	Durable() Mark
}

// Survey is a look at upstream from outside its log.
type Survey struct {
	End Mark
	// Lag is the bytes of log that the last of the tables has yet to read, and Retained those that upstream keeps.
	Lag, Retained int64
	// Stops is as in a Transaction, for what the log does not tell.
	Stops map[int]string
}
