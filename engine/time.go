package engine

import (
	"cmp"
	"context"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (e *Engine) timeOfDay() types.Timestamptz { return types.Timestamptz(e.options.Clock.Now()) }

// catchUp brings the views what the sources have now. A table's windows stay open for the statements to come.
func (e *Engine) catchUp(ctx context.Context) error {
	return e.catchUpAndClose(ctx, exec.Everyone, false)
}

// CloseWindows ends a Bounded run: unless KeepWindowsOpen is set, it emits all that EMIT ON WINDOW CLOSE still holds.
func (e *Engine) CloseWindows(ctx context.Context) error {
	return e.catchUpAndClose(ctx, exec.Everyone, true)
}

func (e *Engine) catchUpAndClose(ctx context.Context, audience exec.Audience, tables bool) error {
	ends := e.options.Bounded && !e.options.KeepWindowsOpen
	err := e.clock.CatchUp(ctx, audience)
	if err == nil && ends {
		err = e.clock.CloseWindows(ctx, tables)
	}
	if err != nil {
		return err
	}
	return e.activity.Fleet.CatchUp(ctx, audience, remote.Ending{Sources: ends, Tables: ends && tables})
}

func (s sessionInfo) AdvanceClock(by types.Interval) (types.Timestamptz, error) {
	if err := cmp.Or(s.mayWrite("advance_clock()"), s.actor().NeedSuperuser("advance the clock")); err != nil {
		return 0, err
	}
	if !s.engine.options.Clock.IsManual() {
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the clock follows the system's, and cannot be advanced").
			Hintf("Start Millrace with --manual-clock.")
	}
	calendar := types.NewWallClock(s.Zone())
	moment, err := s.engine.clock.AdvanceTime(s.ctx, func(now int64) (int64, error) {
		next, err := calendar.Add(types.Timestamptz(now), by)
		if err == nil && int64(next) < now {
			err = pgerr.New(pgerr.InvalidParameterValue, "the clock cannot be advanced by a negative interval")
		}
		return int64(next), err
	})
	s.engine.activity.Timetable.Review()
	return types.Timestamptz(moment), err
}

func (s sessionInfo) AdvanceWatermark(relation, to string) error {
	if err := s.mayWrite("advance_watermark()"); err != nil {
		return err
	}
	o, err := s.watermarked(relation)
	if err != nil {
		return err
	}
	if o.Columns[o.Watermark.Column].Type.Kind == types.TimestampKind {
		local, err := types.ParseTimestamp(to)
		if err != nil {
			return err
		}
		return s.engine.clock.RaiseWatermark(s.ctx, o, int64(local))
	}
	instant, err := types.ParseTimestamptz(to, s.Zone())
	if err != nil {
		return err
	}
	return s.engine.clock.RaiseWatermark(s.ctx, o, int64(instant))
}

// watermarked returns the running source or table with a watermark that some text names.
func (x *execution) watermarked(text string) (*catalog.Object, error) {
	name, err := parser.ParseRelation(text)
	if err != nil {
		return nil, err
	}
	o, _, err := x.lookup(name)
	if err == nil && o.Kind == catalog.Table && o.IsDerived() {
		o = x.catalog.Object(o.Inputs[0])
	}
	switch {
	case err != nil:
		return nil, err
	case !x.actor().Owns(o):
		return nil, x.actor().NeedOwner(o)
	case o.Watermark == nil:
		return nil, pgerr.New(pgerr.WrongObjectType, "%s has no watermark of its own", o).
			Hintf("Name a source or an append-only table that has WATERMARK FOR.")
	case x.block.Creates(o):
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s has no watermark until it is committed", o)
	}
	return o, nil
}
