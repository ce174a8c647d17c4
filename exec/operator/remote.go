package operator

import (
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// remote stands for a query that runs on another engine:
//
//	Δout = Δin₀    which is what has come back from there
//
// State: the changes to each other input, in bundles by epoch, until they have been relayed and trimmed away.
type remote struct {
	linear
	uncached
	emit   Emit
	relays []*appendedStore
}

func newRemote(ctx *Context, n *physical.Node, emit Emit) Operator {
	r := &remote{emit: emit}
	for port := 1; port < len(n.Inputs); port++ {
		r.relays = append(r.relays, &appendedStore{ctx: ctx, draft: storage.NewDraft(ctx.collection(n.RelaySlot(port)))})
	}
	return r
}

func (r *remote) Push(port int, b *batch.Batch) error {
	if port == 0 {
		return r.emit(b)
	}
	r.relays[port-1].add(b)
	return nil
}

func (r *remote) Seal() (pieces []*storage.Piece, _ error) {
	for _, relay := range r.relays {
		sealed, err := relay.Seal()
		if pieces = append(pieces, sealed...); err != nil {
			return nil, err
		}
	}
	return pieces, nil
}

func (r *remote) Bytes() (bytes int) {
	for _, relay := range r.relays {
		bytes += relay.Bytes()
	}
	return bytes
}
