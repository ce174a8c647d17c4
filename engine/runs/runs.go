// Package runs is the history of jobs and back-fills, and the timetable that starts jobs.
//
//	Journal.Begin, then any of Run.Logf and Run.Count, then Run.End
//
// Everything here is safe for concurrent use.
package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// State says how a run ended, if it has.
type State string

// The states. A run is interrupted if the server stopped under it.
const (
	Running     State = "running"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted"
)

// Kind says what a run is of.
type Kind string

// The kinds.
const (
	Job      Kind = "job"
	Backfill Kind = "back-fill"
)

// A log keeps its first lines and its last, up to maxLines, and so much of each.
const (
	maxLines      = 100
	maxLineLength = 500
)

// Record is what is known of a run. Its JSON is a stored format.
type Record struct {
	ID   uint64 `json:"id"`
	Kind Kind   `json:"kind"`
	// Subject is the job or the relation, which had this schema and name.
	Database catalog.ID `json:"database"`
	Subject  catalog.ID `json:"subject"`
	Schema   string     `json:"schema"`
	Name     string     `json:"name"`
	// Owner is the role whose rights it has. Starter is the one that asked for it, or 0 if its schedule did.
	Owner   catalog.ID `json:"owner"`
	Starter catalog.ID `json:"starter,omitempty"`

	State   State        `json:"state"`
	Started time.Time    `json:"started"`
	Ended   time.Time    `json:"ended,omitzero"`
	Rows    int64        `json:"rows,omitempty"`
	Err     *pgerr.Error `json:"error,omitempty"`
	Log     []string     `json:"log,omitempty"`
}

// Run is an entry of a Journal, whose lock guards it.
type Run struct {
	journal *Journal
	record  Record
	// These are nil in a run that was read from the store.
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  chan struct{}
	// progress, unless it is nil, counts the rows so far.
	progress func() int64
}

// Record returns the run as it is now.
func (r *Run) Record() Record {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	return r.current()
}

func (r *Run) current() Record {
	record := r.record
	record.Log = slices.Clip(record.Log)
	if r.progress != nil {
		record.Rows = r.progress()
	}
	return record
}

// Context ends when the run is cancelled.
func (r *Run) Context() context.Context { return r.ctx }

// Cancel asks a run that is under way to stop. It may still succeed.
func (r *Run) Cancel(cause error) { r.cancel(cause) }

// Ended is closed by End.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Count says where the number of rows is to be had while the run lasts.
func (r *Run) Count(progress func() int64) {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	r.progress = progress
}

// Logf adds a line to the log.
func (r *Run) Logf(format string, args ...any) {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	r.log(fmt.Sprintf(format, args...))
}

// cut bounds a text that may quote a value of any size.
func cut(text string) string {
	if len(text) <= maxLineLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxLineLength], "") + "…"
}

func (r *Run) log(line string) {
	log := r.record.Log
	if len(log) == maxLines {
		log = slices.Concat(log[:maxLines/2], []string{"…"}, log[maxLines/2+2:])
	}
	r.record.Log = append(log, r.journal.now().Format("2006-01-02 15:04:05.000Z ")+cut(line))
}

// End records the outcome.
func (r *Run) End(err error) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	r.record, r.progress = r.current(), nil
	r.conclude(err)
	r.record.Ended = j.now()
	j.note(r)
	j.trim(r)
	r.cancel(nil)
	close(r.ended)
}

func (r *Run) conclude(err error) {
	switch {
	case err == nil:
		r.record.State = Succeeded
		r.log(string(Succeeded))
		return
	case pgerr.Is(err, pgerr.AdminShutdown):
		r.record.State = Interrupted
	case pgerr.Is(err, pgerr.QueryCanceled) && r.ctx.Err() != nil:
		r.record.State = Cancelled
	default:
		r.record.State = Failed
	}
	whole := pgerr.From(err)
	cause := &pgerr.Error{
		Code: whole.Code, Message: cut(whole.Message), Detail: cut(whole.Detail), Hint: cut(whole.Hint),
		Where: cut(whole.Where),
	}
	r.record.Err = cause
	r.log(fmt.Sprintf("%s: %s (%s)", r.record.State, cause.Message, cause.Code))
	for _, more := range []string{cause.Detail, cause.Where, cause.Hint} {
		if more != "" {
			r.log(more)
		}
	}
}
