package storage

import (
	"context"
	"io"

	"github.com/millrace-db/millrace/storage/internal/codec"
)

// Backup writes a snapshot as a stream that Restore reads. It copies blocks as they are stored, one at a time.
type Backup struct {
	snapshot *Snapshot
	frames   *frameWriter
}

// NewBackup starts the backup of a committed snapshot, which must be held until Finish.
func NewBackup(s *Snapshot, out io.Writer) (*Backup, error) {
	b := &Backup{s, newFrameWriter(out)}
	return b, b.frames.write(epochFrame, codec.AppendInt(nil, s.epoch))
}

// Add writes the collections of an owner.
func (b *Backup) Add(ctx context.Context, owner uint64) error {
	send := func(block []byte) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return b.frames.write(blockFrame, block)
	}
	for _, c := range b.snapshot.tree.owned(owner) {
		for _, m := range c.runs {
			if err := m.Export(b.snapshot.store.cache, send); err != nil {
				return b.snapshot.store.attribute(err, c.id)
			}
			place := codec.AppendInt(codec.AppendInt(nil, owner), uint64(c.id.Slot))
			if err := b.frames.write(runFrame, codec.AppendBytes(place, m.Low)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish writes the end, without which a backup is refused.
func (b *Backup) Finish() error {
	if err := b.frames.write(endFrame, nil); err != nil {
		return err
	}
	return b.frames.out.Flush()
}

// CheckBackup reads a backup to its end, and returns its epoch if it is whole.
func CheckBackup(in io.Reader) (epoch uint64, _ error) {
	frames, epoch, err := openBackup(in)
	for kind := byte(0); err == nil && kind != endFrame; {
		kind, _, err = frames.next()
	}
	return epoch, err
}

func openBackup(in io.Reader) (_ *frameReader, epoch uint64, _ error) {
	frames, err := newFrameReader(in)
	if err != nil {
		return nil, 0, err
	}
	kind, contents, err := frames.next()
	if err != nil {
		return nil, 0, err
	}
	if epoch = codec.NewDecoder(contents).Uint64(); kind != epochFrame || epoch == 0 {
		return nil, 0, frames.damaged("it has no epoch")
	}
	return frames, epoch, nil
}
