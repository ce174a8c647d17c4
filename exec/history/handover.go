package history

import (
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// handover is the epoch in which a view is replaced. The difference between the versions belongs to no worker, so all
// that the epoch changes is added up in one place.
type handover struct {
	mu       sync.Mutex
	recorder *Recorder
	// width is that of the old version, or −1 if the new one does not start with its columns.
	width int
	// reshaped says that what has been logged so far is no history of the new version.
	reshaped bool
}

// Replace is told, between steps, of the next version of a view, and whether that starts with the columns of the last.
// If so its subscribers go on with those, and otherwise they are cut off.
func (k *Keeper) Replace(view *catalog.Object, extends bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	l := k.open(view)
	h := &handover{width: l.width, reshaped: !extends || l.width != len(view.Visible()) || !isRetained(l.relation)}
	if !extends {
		h.width = -1
	}
	l.define(view)
	l.cutOff(func(*Cursor) error {
		if extends {
			return nil
		}
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s was replaced by a version with other columns", view).
			Hintf("Subscribe again.")
	})
	h.recorder = &Recorder{clock: k.clock, log: l, writer: storage.NewWriter(changesOf(view.ID))}
	l.handover, k.kept[view.ID] = h, l
}

// Record logs some of the difference between the versions of a view that has just been replaced.
func (k *Keeper) Record(view catalog.ID, difference *batch.Batch) {
	k.mu.Lock()
	l := k.logs[view]
	k.mu.Unlock()
	if l.recording.Load() {
		l.handover.add(difference)
	}
}

func (h *handover) add(b *batch.Batch) {
	if h.width < 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.recorder
	r.packed.EncodeRows(b.Columns[:h.width], b.Len())
	for row, weight := range b.Weights {
		r.net.Add(r.packed.At(row), weight, 0)
	}
}

// sealHandover ends the handover, if there is one, in an epoch.
func (l *log) sealHandover(epoch uint64, changes *storage.Changes) error {
	h := l.handover
	if h == nil {
		return nil
	}
	l.handover, h.recorder.ctx = nil, &operator.Context{Step: &operator.Step{Epoch: epoch}}
	pieces, err := h.recorder.Seal()
	changes.Pieces = append(changes.Pieces, pieces...)
	if h.reshaped && isRetained(l.relation) {
		setHorizon(l.relation.ID, epoch, changes)
	}
	return err
}
