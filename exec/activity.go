package exec

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Activity is what the sources have done since the process began. It is safe for concurrent use, and the
// zero value is empty.
type Activity struct {
	mu         sync.Mutex
	errors     map[catalog.ID]error
	lags       map[catalog.ID]int64
	rejections map[rejectionKind]RejectionCount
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

func (a *Activity) setSourceError(id catalog.ID, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.errors == nil {
		a.errors = map[catalog.ID]error{}
	}
	a.errors[id] = err
}

// SourceError returns why a source is failing, or nil.
func (a *Activity) SourceError(id catalog.ID) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.errors[id]
}

func (a *Activity) setSourceLag(id catalog.ID, lag int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.lags == nil {
		a.lags = map[catalog.ID]int64{}
	}
	a.lags[id] = lag
}

// SourceLag returns how much a source is known to have that is unread, in its connector's unit.
func (a *Activity) SourceLag(id catalog.ID) int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lags[id]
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

// Blame names the source or sink that an error came from.
func Blame(o *catalog.Object, cause error) error {
	err := *pgerr.From(cause)
	err.Message = o.String() + " is failing: " + err.Message
	return &err
}
