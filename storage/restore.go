package storage

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/internal/codec"
	"github.com/millrace-db/millrace/storage/run"
)

// Restore makes a store of a backup in dir, which must be missing or empty, and lets amend change it. Until both have
// succeeded, dir holds nothing that Open accepts.
func Restore(ctx context.Context, dir string, backup io.Reader, amend func(*Store) error) error {
	frames, epoch, err := openBackup(backup)
	if err != nil {
		return err
	}
	return disk.Assemble(dir, func(draft string) error {
		if err := load(ctx, draft, frames, epoch); err != nil {
			return err
		}
		s, err := Open(draft, Options{})
		if err != nil {
			return err
		}
		return errors.Join(amend(s), s.Close())
	})
}

func load(ctx context.Context, dir string, frames *frameReader, epoch uint64) error {
	db, _, err := disk.Open(dir, disk.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	l := loader{frames: frames, batch: db.NewBatch(), records: []disk.Record{epochRecord(epoch)}}
	err = l.load(ctx)
	l.batch.Close()
	return errors.Join(err, db.Close())
}

// loader writes the runs of a backup. Of those that it has finished, it keeps only the records.
type loader struct {
	frames  *frameReader
	batch   *disk.Batch
	run     run.Builder
	records []disk.Record
}

func (l *loader) load(ctx context.Context) error {
	for ctx.Err() == nil {
		kind, contents, err := l.frames.next()
		switch {
		case err != nil:
		case kind == blockFrame:
			err = l.run.Import(contents, l.batch)
		case kind == runFrame:
			err = l.endRun(codec.NewDecoder(contents))
		case kind == endFrame && l.run.Finish() == nil:
			return l.batch.Commit(l.records)
		default:
			err = l.frames.damaged("a frame is out of place")
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (l *loader) endRun(d *codec.Decoder) error {
	id, low, built := ID{d.Uint64(), uint32(d.Uint64())}, d.Bytes(), l.run.Finish()
	if d.Err() != nil || built == nil {
		return l.frames.damaged("a run is malformed")
	}
	saved, err := built.Save(l.batch)
	if err != nil {
		return err
	}
	// The runs of a collection come oldest first, so any rising number keeps their order.
	added := delta{records: l.records}
	added.add(id, nil, runList{newMember(saved, uint64(len(l.records)))}.trim(low))
	l.records = added.records
	return nil
}
