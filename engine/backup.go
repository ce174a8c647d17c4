package engine

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/sql/parser"
)

// backup runs BACKUP TO STDOUT. It takes the last commit, whatever the session's transaction sees.
func (x *execution) backup(*parser.Backup) (string, error) {
	if err := x.actor().NeedSuperuser("take a backup"); err != nil || x.checker() != nil {
		return "BACKUP", err
	}
	data, err := x.client.CopyOut(true, 0)
	if err != nil {
		return "", err
	}
	epoch, err := x.engine.clock.Backup(x.ctx, data)
	if err != nil {
		return "", err
	}
	return fmt.Sprint("BACKUP ", epoch), data.Close()
}

// Restored describes a store that has been made from a backup.
type Restored struct {
	Epoch uint64
	// Resume has, for each database, the statements that resume those which were not paused.
	Resume map[string][]string
	// NeedsKey says that it holds encrypted values.
	NeedsKey bool
}

// Restore makes a store of a backup, in a folder that is missing or empty. Its connectors and schedules are paused.
func Restore(ctx context.Context, dir string, backup io.Reader) (Restored, error) {
	held, err := checkpoint.Restore(ctx, dir, backup)
	if err != nil {
		return Restored{}, err
	}
	c := held.Catalog
	r := Restored{Epoch: held.Epoch, Resume: map[string][]string{}, NeedsKey: len(c.Sealed()) > 0}
	// Sinks come first, so that one which cannot go on shows before more is read for it.
	for _, kind := range []catalog.Kind{catalog.Sink, catalog.Source, catalog.Job} {
		for _, o := range slices.DeleteFunc(c.All(), func(o *catalog.Object) bool { return o.Kind != kind }) {
			if o.Connector != nil && o.Connector.Paused || o.Duty != nil && (o.Duty.Paused || o.Duty.Schedule == "") {
				continue
			}
			o = c.Whole(o)
			database := c.Object(c.Object(o.Parent).Parent).Name
			r.Resume[database] = append(r.Resume[database],
				fmt.Sprintf("ALTER %s %s RESUME", strings.ToUpper(string(o.Kind)), spell.Printer{Catalog: c}.Qualified(o)))
		}
	}
	return r, nil
}
