package remote

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/exec/source"
)

// supply puts what is new in each input into the ledger. An input that fails leaves its progress as it was.
func (d *driver) supply(now checkpoint.Moment) (err error) {
	isAsked := slices.ContainsFunc(d.wishes, (*wish).needsGoal)
	// An outdated job must not be given what its successor would read otherwise.
	isOutdated := d.ledger.Phase == live && d.ledger.Settings != d.settings
	switch {
	case d.forbidden != nil && !d.object.HasPausedJob():
		return d.forbidden
	case d.forbidden != nil, isOutdated, d.Bounded && !isAsked:
		return nil
	}
	for number, in := range d.inputs() {
		p := d.ledger.Inputs[number]
		var failure error
		switch in.Reader {
		case script.Relay:
			failure = d.relay(now, number, &p)
		case script.Files:
			failure = d.listFiles(now, number, &p, isAsked)
		}
		if err = cmp.Or(err, failure); failure == nil {
			d.ledger.Inputs[number] = p
		}
	}
	if err == nil && !d.hasMore {
		for _, w := range d.wishes {
			w.aim(d.ledger)
		}
	}
	return err
}

// closingWatermark returns the watermark that lets go of every window of an input, if a bounded run has come to the end
// of that, and otherwise none. A table's windows stay open for the statements to come.
func (d *driver) closingWatermark(in script.Input, relation *catalog.Object, latest int64) int64 {
	isOpen := slices.ContainsFunc(d.resolver.Catalog.Upstream(relation), func(o *catalog.Object) bool {
		return o.Kind == catalog.Source && d.resolver.IsPaused(o)
	})
	isWritten := slices.ContainsFunc(d.resolver.Catalog.Upstream(relation), func(o *catalog.Object) bool {
		return o.Kind == catalog.Table && !o.IsDerived()
	})
	closes := func(w *wish) bool { return w.isClosing() && (w.Tables || !isWritten) }
	if isOpen || latest == source.NoWatermark || !slices.ContainsFunc(d.wishes, closes) {
		return source.NoWatermark
	}
	return max(latest, latest+in.Span+1000*in.Slack)
}
