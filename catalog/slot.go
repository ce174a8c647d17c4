package catalog

// Slot numbers the collections that an object owns in the store. The numbers are a stored format.
type Slot = uint32

const (
	// RowsSlot holds the rows of a table or view, or a sink's change log. Under Root, it holds the catalog.
	RowsSlot Slot = iota
	// ErrorsSlot counts the rows on which an expression of a view or sink fails now.
	ErrorsSlot
	// StoppedSlot holds the reason why a view or sink was stopped, if it was.
	StoppedSlot
	// PositionsSlot holds how far a source has been read, or a sink delivered.
	PositionsSlot
	// RejectedSlot holds a source's latest rejected records, and RejectedCountsSlot counts them all.
	RejectedSlot
	RejectedCountsSlot
	// AnnouncedSlot holds the rejections that dead-letter sinks have had from a reading which may be repeated.
	AnnouncedSlot
	// MarksSlot holds how early the rows of an append-only relation are, from some of its keys on.
	MarksSlot
	// RowNumberSlot holds the last row number of a table that forgets rows.
	RowNumberSlot
	// HistorySlot holds the recent changes to a table or view, and HorizonSlot how far back they are whole.
	HistorySlot
	HorizonSlot
	// FormersSlot holds the definitions that a sink had before, each under the last epoch that it is to deliver.
	FormersSlot
	// ClaimsSlot, under Root, holds the way to each database that may be keeping its log for us.
	ClaimsSlot
	// RunsSlot, under Root, holds the history of jobs and back-fills.
	RunsSlot
	// DeploymentsSlot, under Root, holds a ledger for each job on another engine, until that has been cleared away.
	DeploymentsSlot

	// FirstOperatorSlot starts the slots that a plan gives to its operators.
	FirstOperatorSlot Slot = 16
)
