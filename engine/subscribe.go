package engine

import (
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/subscription"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// subscriber starts a planned subscription.
type subscriber func(*execution) (*subscription.Subscription, error)

func (p *planning) planSubscribe(stmt *parser.Subscribe) (plan, error) {
	o, start, err := p.bindSubscribe(stmt)
	if err != nil {
		return plan{}, err
	}
	columns := subscription.Columns(o)
	stream := func(x *execution, count *int) error {
		s, err := start(x)
		if err != nil {
			return err
		}
		defer s.Close()
		return x.follow(s, count)
	}
	switch {
	case stmt.Declare != nil:
		return planDeclare(stmt.Declare, columns, start)
	case stmt.Copy != nil:
		if err := checkCopy(stmt.Copy); err != nil {
			return plan{}, err
		}
		return planCopyTo(stmt.Copy, columns, stream)
	}
	return plan{columns, func(x *execution) (string, error) {
		var count int
		err := stream(x, &count)
		return fmt.Sprint("SUBSCRIBE ", count), err
	}}, nil
}

func (p *planning) bindSubscribe(stmt *parser.Subscribe) (*catalog.Object, subscriber, error) {
	o, _, err := p.Relation(stmt.Name)
	if err == nil {
		err = p.Allow(o, catalog.Select)
	}
	if err != nil {
		return nil, nil, err
	}
	if o.Kind != catalog.Table && o.Kind != catalog.View {
		return nil, nil, pgerr.New(pgerr.WrongObjectType, "cannot subscribe to %s", o).At(stmt.Name.Location).
			Hintf("Subscribe to a table or a materialized view.")
	}
	options, err := subscription.ParseOptions(o, optionValues(stmt.Options), stmt.Since != nil)
	if err != nil {
		return nil, nil, atOption(err, stmt.Options)
	}
	since, err := p.Epoch(stmt.Since)
	return o, func(x *execution) (*subscription.Subscription, error) { return x.subscribe(o, options, since) }, err
}

func (x *execution) subscribe(
	o *catalog.Object,
	options subscription.Options,
	since *expr.Expr,
) (*subscription.Subscription, error) {
	if x.block.Creates(o) {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot subscribe to %s until it is committed", o)
	}
	if since != nil {
		epoch, err := expr.Scalar(x.env, since)
		if err != nil {
			return nil, err
		}
		if epoch.IsNull(0) || batch.Fixed[int64](epoch)[0] < 0 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "SINCE needs an epoch, as mr_epoch gives it")
		}
		options.Since = new(uint64(batch.Fixed[int64](epoch)[0]))
	}
	if x.engine.options.Bounded {
		if err := x.engine.catchUp(x.ctx); err != nil {
			return nil, err
		}
	}
	r, role, own, base := &reading{execution: &execution{names: x.names}}, x.settings.Role, x.catalog, x.block.Base()
	return subscription.Start(x.ctx, x.engine.clock, o, options, func(now checkpoint.Moment) error {
		if r.now, r.catalog = now, now.Catalog; now.Catalog.Object(o.ID) == nil {
			return pgerr.New(pgerr.UndefinedTable, "%s was dropped", o)
		}
		rules := now.Catalog
		if rules == base {
			rules = own // It may have been granted in this very transaction.
		}
		if err := allow(rules.As(role).Rights(), rules.Object(o.ID), catalog.Select); err != nil {
			return err
		}
		return r.checkView(now.Catalog.Object(o.ID))
	})
}

// follow emits a subscription until the statement is cancelled or, where nothing more can change, it has caught up.
func (x *execution) follow(s *subscription.Subscription, count *int) error {
	x.dropSnapshot()
	for emit := x.output(count); ; {
		switch rows, err := s.Poll(batch.Size); {
		case err != nil, rows == nil && x.engine.options.Bounded:
			return err
		case rows != nil:
			if err := emit(rows); err != nil {
				return err
			}
		default:
			if flusher, ok := x.client.(Flusher); ok {
				flusher.Flush()
			}
			if err := s.Wait(x.ctx); err != nil {
				return err
			}
		}
	}
}

// dropSnapshot lets go of the store for a statement that may wait for ever, and would keep it from freeing space.
func (x *execution) dropSnapshot() {
	x.now.Release()
	x.now.Snapshot = storage.Nothing()
}
