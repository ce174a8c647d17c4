package fault

// Step is a place in the code, just before or after something that lasts.
type Step string

// The steps of the store.
const (
	Write        Step = "write"         // before a transaction of Badger's
	Wrote        Step = "wrote"         // after it, when the caller does not know yet
	Journal      Step = "journal"       // between naming a journal and applying it
	Read         Step = "read"          // before a block is read
	Blocks       Step = "blocks"        // before an epoch's blocks are written
	Descriptors  Step = "descriptors"   // before the transaction that names them
	Merge        Step = "merge"         // before runs are merged
	MergeCommit  Step = "merge-commit"  // before the result takes their place
	Sweep        Step = "sweep"         // before a page of orphans is deleted
	Compact      Step = "compact"       // before deletions are pushed through the tree
	Collect      Step = "collect"       // before a value log file may be rewritten
	RecoverStore Step = "recover-store" // once Badger is open, before the records are read
)

// The steps of the clock and the dataflow.
const (
	Recover    Step = "recover"    // before an object resumes from the last commit
	Feed       Step = "feed"       // before a source's delivery is dealt
	Operator   Step = "operator"   // before a task takes a batch
	Seal       Step = "seal"       // before it hands over its state
	Cut        Step = "cut"        // between sealing an epoch and staging it
	Publish    Step = "publish"    // between a commit and telling anyone
	Backfill   Step = "backfill"   // before a slice of a table or view is read for a new one
	CatchUp    Step = "catch-up"   // before a source's second reader is given a delivery
	Reveal     Step = "reveal"     // before what has been built stops being hidden
	Swap       Step = "swap"       // once a shadow has taken a view's place
	Difference Step = "difference" // before the dependents are dealt the difference
)

// The steps of connectors and sessions.
const (
	Poll          Step = "poll"           // before a source is asked what it has
	Decode        Step = "decode"         // before a chunk is decoded
	Emit          Step = "emit"           // before a chunk's rows are let through
	SinkOpen      Step = "sink-open"      // before a destination is opened
	SinkWrite     Step = "sink-write"     // after it has been given a batch
	SinkCommit    Step = "sink-commit"    // before it commits
	SinkCommitted Step = "sink-committed" // after, when the driver does not know yet
	Statement     Step = "statement"      // before a statement runs
)

// Detours are ways that a short test with little data would never go.
const (
	ByJournal Step = "by-journal" // a commit is made as if it were huge
	Restless  Step = "restless"   // the janitor neither rests nor waits for much garbage
)
