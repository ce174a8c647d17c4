package exec

import (
	"cmp"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/capture"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/storage"
)

// The feed of a captured table has a reader only until its snapshot is complete. From then on it is dealt its part of
// each round of a stream, which it shares with the other tables of its connection. A round is dealt in one step, so no
// epoch has half a transaction.
//
// Each table has its own place in the log, and skips what it has. So when one joins or leaves, the stream simply starts
// again from the earliest. A new table is hidden until that has passed them all.

// upstream is the feeds that share a log.
type upstream struct {
	feeds []*feed
	// stream is nil until it is started again, and followed lists the feeds of its tables.
	stream   *capture.Stream
	followed []*feed
	// round has been taken, and waits for the rows that it needs to be sealed.
	round *capture.Round
	syncs map[*feed]relayed
}

// relayed is a feed's token, and the stream's that stands for it.
type relayed struct{ own, stream uint64 }

func (d *Dataflow) joinUpstream(f *feed) {
	identity := f.object.Connector.Identity
	if d.upstreams[identity] == nil {
		d.upstreams[identity] = &upstream{}
	}
	f.upstream = d.upstreams[identity]
	f.upstream.feeds = append(f.upstream.feeds, f)
	f.upstream.stop()
}

func (d *Dataflow) leaveUpstream(f *feed) {
	u := f.upstream
	if u.feeds = slices.DeleteFunc(u.feeds, func(other *feed) bool { return other == f }); len(u.feeds) == 0 {
		delete(d.upstreams, f.object.Connector.Identity)
	}
}

func (u *upstream) stop() {
	if u.stream != nil {
		u.stream.Close()
	}
	u.stream, u.followed, u.round = nil, nil, nil
}

func (f *feed) place() connectors.Place {
	return capture.PlaceAt(f.progress.Positions[capture.Split].Offset)
}

// isStreamed reports whether a feed is of a captured table whose snapshot is complete.
func (f *feed) isStreamed() bool {
	return f.upstream != nil && f.snapshotted && f.schema.Captured() != nil
}

func (u *upstream) start(d *Dataflow) {
	var backoff endpoint.Backoff
	config := capture.StreamConfig{Paused: true, Wake: d.Wake, Backoff: func(afresh bool) time.Duration {
		if afresh {
			backoff = endpoint.Backoff{}
		}
		return backoff.Next()
	}}
	var ids []catalog.ID
	for _, f := range u.feeds {
		if ids = append(ids, f.object.ID); !f.isStreamed() {
			continue
		}
		config.Source, config.Paused = f.schema.Captured(), config.Paused && f.isPaused()
		table := config.Source.Table
		if table.Place = f.place(); table.Stopped != "" {
			f.noteFailure(capture.Stopped(table.Place))
		} else if !f.isPaused() && len(f.clients) > 0 {
			config.Tables, u.followed = append(config.Tables, table), append(u.followed, f)
		}
	}
	if config.Source != nil {
		config.Durable = func(read connectors.Mark) connectors.Mark { return durableMark(d.Store, ids, read) }
		u.stream, u.syncs = capture.Start(config), map[*feed]relayed{}
	}
}

// durableMark returns the earliest committed place of some tables, of which those that have stopped need no more log.
// It returns 0 while one has none, since its snapshot may be of any moment.
func durableMark(store *storage.Store, sources []catalog.ID, read connectors.Mark) connectors.Mark {
	committed := store.Committed()
	defer committed.Release()
	for _, id := range sources {
		positions, _ := StoredPositions(committed, id) // one that cannot be read is none
		if place := capture.PlaceAt(positions[capture.Split].Offset); place.Stopped == "" {
			read = min(read, place.Mark)
		}
	}
	return read
}

// pull deals the next round, and reports whether there was one.
func (u *upstream) pull(d *Dataflow) bool {
	if u.stream == nil {
		if u.start(d); u.stream == nil {
			return false
		}
	}
	u.relaySyncs()
	if u.round == nil && u.feeds[0].held == nil {
		u.round = u.stream.Take()
	}
	if u.round == nil || u.mustSeal() {
		return false
	}
	round := u.round
	u.round = nil
	for i, f := range u.followed {
		d.workFor(f.object, func() { f.apply(&round.Changes[i], round.Places[i]) })
		f.noteFailure(cmp.Or(capture.Stopped(round.Places[i]), f.schema.Redact(round.Err)))
		if sync := u.syncs[f]; sync.own > f.answered && sync.stream <= round.Synced {
			f.answered, f.refusal = sync.own, nil
		} else if sync.own > f.answered && sync.stream <= round.Refused {
			f.answered, f.refusal = sync.own, f.schema.Redact(round.Refusal)
		}
	}
	for _, f := range u.feeds {
		d.Activity.note(f.object.ID, func(s *SourceStatus) { s.Lag, s.Retained = round.Lag, round.Retained })
	}
	return true
}

func (u *upstream) relaySyncs() {
	for _, f := range u.feeds {
		switch sync := u.syncs[f]; {
		case !f.isStreamed() || f.asked == f.answered:
		case !slices.Contains(u.followed, f):
			f.answered, f.refusal = f.asked, nil
		case sync.own <= f.answered: // One at a time, or a steady flow of them would never be answered.
			u.syncs[f] = relayed{f.asked, u.stream.Sync()}
		}
	}
}

// mustSeal reports whether the round needs rows of a table that has been dealt some since the last Seal.
func (u *upstream) mustSeal() bool {
	for i := 0; u.round != nil && i < len(u.followed); i++ {
		if u.round.Changes[i].NeedRows() && u.followed[i].dirty {
			return true
		}
	}
	return false
}
