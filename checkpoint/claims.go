package checkpoint

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage"
)

const (
	// releaseTimeout bounds one try at a release, and releaseRetry is the time until the next.
	releaseTimeout = 10 * time.Second
	releaseRetry   = 15 * time.Second
)

// claimsOf is the collection that holds a source, with all its options, under each identity that has been claimed.
var claimsOf = relation.Collection(catalog.Root, catalog.ClaimsSlot)

// claims sees to it that no database goes on keeping its log for a table that is gone, which would fill its disk. An
// identity is claimed, durably, before a snapshot can make a slot for it. The claim stands until nothing has that
// identity and upstream has been told so, whatever crashes or is down in between.
type claims struct {
	*Clock
	config exec.Config
	asked  chan chan struct{}
	cancel context.CancelFunc
	done   chan struct{}

	// turn is held through each release, so that none takes a slot from under a new table.
	turn sync.Mutex
	// pending counts the transactions under way that add a table with each identity. It is guarded by turn.
	pending map[string]int
}

func startClaims(c *Clock, config exec.Config) *claims {
	ctx, cancel := context.WithCancel(context.Background())
	cs := &claims{
		Clock: c, config: config, asked: make(chan chan struct{}), cancel: cancel, done: make(chan struct{}),
		pending: map[string]int{},
	}
	go cs.run(ctx)
	return cs
}

func captures(o *catalog.Object) bool { return o.Kind == catalog.Source && o.Connector.Captures }

// stake returns the piece that brings the claims of some sources up to date. One that is paused and has none is in a
// restored copy, which must not release what its original uses.
func stake(base *storage.Snapshot, in *catalog.Catalog, sources []*catalog.Object) (*storage.Piece, error) {
	draft := storage.NewDraft(claimsOf)
	for _, o := range sources {
		if !captures(o) {
			continue
		}
		detached := endpoint.Resolver{Catalog: in}.Detach(o).Connector
		claim, err := catalog.Encode(&catalog.Object{Kind: o.Kind, Name: o.Name, Connector: detached})
		if err != nil {
			return nil, err
		}
		key := []byte(detached.Identity)
		stored, claimed, _ := base.Read(claimsOf).Get(key, len(key)) // one that cannot be read is made again
		if (claimed || !o.Connector.Paused) && !bytes.Equal(stored, claim) {
			draft.Put(key, len(key), claim)
		}
	}
	return draft.Seal(), nil
}

func (l *loop) stake(in *catalog.Catalog, sources []*catalog.Object) error {
	base := l.store.Staged()
	defer base.Release()
	piece, err := stake(base, in, sources)
	if piece != nil {
		l.open.pieces = append(l.open.pieces, piece)
	}
	return err
}

// around commits a transaction. It first claims what that adds, and afterwards waits a moment for what it leaves unused
// to be released.
func (cs *claims) around(ctx context.Context, change catalog.Change, commit func() error) error {
	if !slices.ContainsFunc(change.Added, captures) && !slices.ContainsFunc(change.Dropped, captures) {
		return commit()
	}
	defer cs.hurry()
	cs.count(change.Added, 1)
	defer cs.count(change.Added, -1)
	if err := cs.submit(ctx, &request{durable: true, begin: func(l *loop) error {
		next, err := l.catalog.Apply(change)
		if err != nil {
			return err
		}
		return l.stake(next, change.Added)
	}}); err != nil {
		return err
	}
	return commit()
}

func (cs *claims) count(added []*catalog.Object, by int) {
	if !slices.ContainsFunc(added, captures) {
		return
	}
	cs.turn.Lock()
	defer cs.turn.Unlock()
	for _, o := range added {
		if captures(o) {
			if cs.pending[o.Connector.Identity] += by; cs.pending[o.Connector.Identity] == 0 {
				delete(cs.pending, o.Connector.Identity)
			}
		}
	}
}

func (cs *claims) hurry() {
	done, impatient := make(chan struct{}), time.After(closingGrace)
	select {
	case cs.asked <- done:
		select {
		case <-done:
		case <-impatient:
		}
	case <-cs.done:
	case <-impatient: // It is at work, and will look again.
	}
}

func (cs *claims) run(ctx context.Context) {
	defer close(cs.done)
	for done := make(chan struct{}); ; {
		var retry <-chan time.Time
		if cs.releaseUnused(ctx, false) {
			retry = time.After(releaseRetry)
		}
		close(done)
		select {
		case done = <-cs.asked:
		case <-retry:
			done = make(chan struct{})
		case <-ctx.Done():
			return
		}
	}
}

// stop gives up any release that is under way.
func (cs *claims) stop() {
	cs.cancel()
	<-cs.done
}

// releaseUnused releases those that are in use too, if asked for all. It reports whether there are any claims at all.
func (cs *claims) releaseUnused(ctx context.Context, all bool) (some bool) {
	now := cs.Now()
	var claimed []*catalog.Object
	for entries := now.Read(claimsOf).Scan(nil, nil); entries.Next(); {
		if o, err := catalog.Decode(entries.Value()); err == nil {
			claimed = append(claimed, o)
		}
	}
	now.Release()
	for _, o := range claimed {
		if err := cs.releaseIfUnused(ctx, o, all); err != nil && ctx.Err() == nil {
			cs.config.Logger.Warn("upstream may still be keeping its log for a table that is gone",
				"table", o.Name, "error", err)
		}
	}
	return claimed != nil
}

func (cs *claims) releaseIfUnused(ctx context.Context, claim *catalog.Object, regardless bool) error {
	cs.turn.Lock()
	defer cs.turn.Unlock()
	now, identity := cs.Now(), claim.Connector.Identity
	now.Release()
	uses := func(o *catalog.Object) bool { return captures(o) && o.Connector.Identity == identity }
	if !regardless && (cs.pending[identity] > 0 || now.Catalog.Any(uses) != nil) {
		return nil
	}
	if err := cs.release(ctx, claim); err != nil || regardless {
		return err
	}
	// It is awaited whatever happens, or it could undo the next claim.
	return cs.submit(context.WithoutCancel(ctx), &request{durable: true, begin: func(l *loop) error {
		draft := storage.NewDraft(claimsOf)
		draft.Delete([]byte(identity), len(identity))
		l.open.pieces = append(l.open.pieces, draft.Seal())
		return nil
	}})
}

func (cs *claims) release(ctx context.Context, claim *catalog.Object) (err error) {
	defer fault.Contain("change capture", &err)
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	resolved, err := endpoint.Resolver{Key: cs.config.Key}.Resolve(claim)
	if err != nil {
		return err
	}
	upstream, err := endpoint.Upstream(resolved)
	if err == nil {
		defer upstream.Close()
		err = upstream.Release(ctx)
	}
	return endpoint.Redact(resolved.Connector, err)
}
