package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) flush(*parser.Flush) (string, error) {
	if err := x.engine.catchUp(x.ctx); err != nil {
		return "", err
	}
	if err := x.engine.clock.Deliver(x.ctx); err != nil {
		return "", err
	}
	now := x.engine.clock.Now()
	defer now.Release()
	committed := names{Session: x.Session, catalog: now.Catalog}
	for _, o := range now.Catalog.All() {
		if o.Kind != catalog.Sink && (o.Kind != catalog.Source || !now.Catalog.IsRead(o)) {
			continue
		}
		if o.Kind == catalog.Source {
			x.warnAbsent(o, absentNow(now, o), false)
		}
		if paused := committed.pausing(o); paused == o {
			x.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, which is paused", o))
		} else if paused != nil {
			x.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, because %s is paused", o, paused))
		}
	}
	return "FLUSH", nil
}

// pausing returns a source or sink if it is paused, or else a paused sink that it comes after, or nil.
func (n names) pausing(o *catalog.Object) *catalog.Object {
	for ; o != nil; o = n.catalog.Object(o.Connector.After) {
		if n.resolver().IsPaused(o) {
			return o
		}
	}
	return nil
}

// warnOfInputs tells the creator of some relations, which have committed, what they lack.
func (s *Session) warnOfInputs(created []*catalog.Object) {
	now := s.engine.clock.Now()
	defer now.Release()
	resolver := endpoint.Resolver{Catalog: now.Catalog, Key: s.engine.key}
	for _, o := range created {
		if now.Catalog.Object(o.ID) == nil {
			continue
		}
		for _, id := range o.Inputs {
			input := now.Catalog.Object(id)
			if input.Kind != catalog.Source {
				continue
			}
			if absent := absentNow(now, input); absent != nil {
				s.warnAbsent(input, readBy(o, input, absent), true)
			}
			if resolver.IsPaused(input) {
				s.warn(pgerr.New(pgerr.Warning, "%s is paused, so %s has only what was read before", input, o))
			}
		}
	}
}
