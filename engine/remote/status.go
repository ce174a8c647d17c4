package remote

import (
	"cmp"
	"errors"
	"time"

	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// State is a word for how a job is doing.
type State string

// The states.
const (
	Starting State = "starting"
	Running  State = "running"
	Pausing  State = "pausing"
	Paused   State = "paused"
	Failing  State = "failing"
	Detached State = "detached"
)

// Status is how a job was at the end of its driver's last turn.
type Status struct {
	State State
	Err   error
	// JobID and Parallelism are set while there is a job, or is about to be.
	JobID       string
	Parallelism int
	Epoch       int64
	// Checkpoint is the one whose output the view has.
	Checkpoint int64
	// Unread counts the bytes of files that the job has yet to read, and Pieces those of relays.
	Unread, Pieces int64
}

// report publishes the outcome of a turn, and answers those who wait.
func (d *driver) report(turnErr error) {
	w := &d.watch
	stuck := cmp.Or(turnErr, w.shortage, d.unreadable())
	if d.link != nil && (d.object == nil || d.object.HasPausedJob()) { // What keeps it from running is then no matter.
		stuck, w.failure = turnErr, nil
	}
	w.stuck, w.failing = since(w.stuck, stuck), since(w.failing, w.failure)
	s := Status{State: d.state(), Err: cmp.Or(stuck, w.failure)}
	if _, hasCode := errors.AsType[*pgerr.Error](s.Err); s.Err != nil && !hasCode {
		s.Err = pgerr.New(pgerr.IOError, "%v", s.Err)
	}
	if d.link != nil && d.connection != nil {
		s.Err = endpoint.Redact(d.connection.Connector, s.Err)
	}
	if s.Err != nil {
		s.State = Failing
	}
	l := d.ledger
	if turnErr != nil { // It may be ahead of the view.
		l, _ = decodeLedger(d.stored)
	}
	if l != nil {
		if s.Epoch, s.Checkpoint = l.Epoch, l.Harvested; l.Phase == live {
			s.JobID, s.Parallelism = l.jobID(), w.job.Parallelism()
		}
		for _, p := range l.Inputs {
			s.Pieces += p.Written - p.Read
			for _, f := range p.Files {
				s.Unread += f.Size - f.Offset
			}
		}
	}
	if last := d.status.Swap(&s); s.Err != nil && (last == nil || last.Err == nil || last.Err.Error() != s.Err.Error()) {
		d.Logger.Warn("a job on Flink is failing", "deployment", d.identity, "error", s.Err)
	}
	d.answer(s, turnErr == nil)
}

// unreadable returns an error if there is a file that Millrace can see and the job cannot.
func (d *driver) unreadable() error {
	for i := 0; d.ledger != nil && i < len(d.ledger.Inputs); i++ {
		for _, f := range d.ledger.Inputs[i].Files {
			if f.Unseen != "" && !f.Gone {
				return pgerr.New(pgerr.UndefinedFile, "Flink cannot read %q: %s", f.Path, f.Unseen).
					Hintf("Let every node read it at that path, or have Millrace read the source with relay_sources = true.")
			}
		}
	}
	return nil
}

// since returns from when there has been an error, given from when there was at the last look.
func since(was time.Time, err error) time.Time {
	if err == nil {
		return time.Time{}
	}
	return cmp.Or(was, time.Now())
}

func (d *driver) state() State {
	if d.link == nil || d.object == nil {
		return Starting
	}
	switch l, w := d.ledger, &d.watch; {
	case d.object.HasPausedJob() && l.Phase == idle:
		return Paused
	case d.object.HasPausedJob():
		return Pausing
	case l.Phase == live && !w.isStopping && w.isRunning():
		return Running
	}
	return Starting
}
