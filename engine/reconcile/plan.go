package reconcile

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Plan is what it takes to make a database as declared. Its JSON is the result of mr_catalog.plan_changes. Each
// position in it is one more than a byte offset into the script, or 0 for none.
type Plan struct {
	// Refusal says why that cannot be done. There is then nothing else.
	Refusal *pgerr.Error `json:"refusal,omitempty"`
	// Outcomes says what becomes of each object. It holds no value from the script.
	Outcomes []Outcome `json:"outcomes,omitempty"`
	// Steps are to run in order, in one transaction. They hold any secrets that the script does.
	Steps []Step `json:"steps,omitempty"`
}

// Step is one statement.
type Step struct {
	SQL string `json:"sql"`
	// Settings are the SET statements that it must run under.
	Settings []string `json:"settings,omitempty"`
	// Position is that of the declaration which it serves, and Verbatim says that it is that declaration.
	Position int  `json:"position,omitempty"`
	Verbatim bool `json:"verbatim,omitempty"`
}

// Action is what is done to an object.
type Action string

// The actions.
const (
	Keep   Action = "keep"
	Create Action = "create"
	// Alter and Replace change an object under its dependents.
	Alter   Action = "alter"
	Replace Action = "replace"
	// Rebuild is for an object that is as declared, but must be built again because of what it reads.
	Rebuild Action = "rebuild"
	// Recreate drops an object and creates another of its name.
	Recreate Action = "recreate"
	Drop     Action = "drop"
)

// Actions lists them all.
var Actions = []Action{Create, Alter, Replace, Rebuild, Recreate, Drop, Keep}

// Outcome is what becomes of one object.
type Outcome struct {
	Object catalog.ID `json:"-"`
	Action Action     `json:"action"`
	Kind   string     `json:"kind"`
	// Name has its schema, unless that is public.
	Name     string   `json:"name"`
	Position int      `json:"position,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Losses lists the stored data that goes, and cannot be made again.
	Losses []string `json:"losses,omitempty"`
	// Resends says that a sink would send again the rows that it has sent.
	Resends bool `json:"resends,omitempty"`
}
