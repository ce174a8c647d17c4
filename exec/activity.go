package exec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Activity is what the dataflow has done since the process began, and what is being built. It is safe for concurrent
// use, and the zero value is empty.
type Activity struct {
	Totals Totals
	// meters maps identifiers to meters.
	meters sync.Map

	mu         sync.Mutex
	sources    map[catalog.ID]*SourceStatus
	rejections map[rejectionKind]RejectionCount
	builds     map[catalog.ID]Build
}

type rejectionKind struct {
	source catalog.ID
	reason string
}

// RejectionCount is how many records or rows a relation has rejected for one reason.
type RejectionCount struct {
	Relation, Reason string
	Count            int64
	// Example gives the position and message of one.
	Example string
}

// SourceStatus is how a source is doing.
type SourceStatus struct {
	// Err says why it is failing, and Held why it is not being read.
	Err, Held error
	// Lag is how much it is known to have that is unread, in its connector's unit.
	Lag int64
	// Retained is the bytes of log that upstream keeps for a captured table.
	Retained int64
}

func (a *Activity) note(id catalog.ID, change func(*SourceStatus)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sources == nil {
		a.sources = map[catalog.ID]*SourceStatus{}
	}
	if a.sources[id] == nil {
		a.sources[id] = &SourceStatus{}
	}
	change(a.sources[id])
}

// Source returns how a source is doing.
func (a *Activity) Source(id catalog.ID) (status SourceStatus) {
	a.note(id, func(s *SourceStatus) { status = *s })
	return status
}

// CountRejection counts a record that a source could not use.
func (a *Activity) CountRejection(o *catalog.Object, r source.Rejection) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rejections == nil {
		a.rejections = map[rejectionKind]RejectionCount{}
	}
	kind := rejectionKind{o.ID, r.Reason}
	count, seen := a.rejections[kind]
	if !seen {
		count = RejectionCount{Relation: o.Name, Reason: r.Reason, Example: r.Position + ": " + r.Message}
	}
	count.Count++
	a.rejections[kind] = count
}

// Rejections returns the counts, by relation and reason.
func (a *Activity) Rejections() []RejectionCount {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.SortedFunc(maps.Values(a.rejections), func(x, y RejectionCount) int {
		return cmp.Or(cmp.Compare(x.Relation, y.Relation), cmp.Compare(x.Reason, y.Reason))
	})
}

// Blame names the source or sink that an error came from, unless the error does.
func Blame(o *catalog.Object, cause error) error {
	err := *pgerr.From(cause)
	if strings.HasPrefix(err.Message, o.String()+" ") {
		return cause
	}
	err.Message = o.String() + " is failing: " + err.Message
	return &err
}
