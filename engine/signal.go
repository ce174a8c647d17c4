package engine

import (
	"context"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var _ system.Controller = sessionInfo{}

// signal is how the refusals of one read.
type signal struct{ ofSuperuser, ofOther string }

var (
	cancelling  = signal{"cancel superuser query", "query is being canceled"}
	terminating = signal{"terminate superuser process", "process is being terminated"}
)

// target returns a session that the current role may signal, or nil if there is no such session.
func (s sessionInfo) target(id int32, sent signal) (*process, error) {
	s.engine.mu.Lock()
	p := s.engine.processes[id]
	s.engine.mu.Unlock()
	switch actor := s.actor(); {
	case p == nil || p.peer == nil:
		s.warn(pgerr.New(pgerr.Warning, "PID %d is not a PostgreSQL backend process", id))
		return nil, nil
	case !actor.IsSuperuser() && s.catalog.As(p.fixed.Role).IsSuperuser():
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "must be a superuser to %s", sent.ofSuperuser)
	case !actor.ActsAs(p.fixed.Role) && !actor.ActsAs(catalog.SignalBackend):
		return nil, pgerr.New(pgerr.InsufficientPrivilege,
			"must be a member of the role whose %s or member of pg_signal_backend", sent.ofOther)
	}
	return p, nil
}

func (s sessionInfo) CancelProcess(id int32) (found bool, _ error) {
	p, err := s.target(id, cancelling)
	if p != nil {
		p.peer.Interrupt()
	}
	return p != nil, err
}

func (s sessionInfo) TerminateProcess(id int32, patience time.Duration) (done bool, _ error) {
	p, err := s.target(id, terminating)
	if p == nil {
		return false, err
	}
	if p.peer.Terminate(); patience == 0 {
		return true, nil
	}
	select {
	case <-p.ended:
		return true, nil
	case <-s.ctx.Done():
		return false, context.Cause(s.ctx)
	case <-time.After(patience):
		s.warn(pgerr.New(pgerr.Warning, "backend with PID %d did not terminate within %d milliseconds",
			id, patience.Milliseconds()))
		return false, nil
	}
}
