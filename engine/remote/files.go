package remote

import (
	"cmp"
	"math"
	"time"

	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/source"
)

// listFiles brings up to date the files of a source that the job reads itself, and with them its watermark.
func (d *driver) listFiles(now checkpoint.Moment, number int, p *progress, isAsked bool) error {
	in := d.inputs()[number]
	if d.isHeld(in) {
		return nil
	}
	o := d.resolver.Catalog.Object(in.Source)
	resolved, err := d.resolver.Resolve(o)
	if err == nil && d.rosters[number] == nil {
		var roster *file.Roster
		if roster, err = file.NewRoster(d.life, resolved.Connector.Options); err == nil {
			d.rosters[number] = roster
		}
	}
	if err == nil && p.Numbered == 0 && d.resolver.Catalog.IsRead(o) {
		var positions source.Positions
		positions, err = exec.StoredPositions(now.Snapshot, o.ID)
		for _, followed := range file.Followed(positions.Offsets()) {
			p.Files = append(p.Files, p.number(followed))
		}
	}
	if err == nil && (isAsked || d.rosters[number].IsDue()) {
		err = endpoint.Redact(resolved.Connector, p.call(d.rosters[number], time.Now().Unix()))
		d.hasMore = d.hasMore || isAsked && d.rosters[number].IsStale()
	}
	if err != nil {
		return exec.Blame(o, err)
	}
	if in.Time >= 0 {
		for _, f := range p.Files {
			if f.Watermark != source.NoWatermark {
				p.Latest = max(p.Latest, f.Watermark+in.Delay)
			}
		}
		p.Watermark = max(p.Watermark, watermarkOf(p.Files, d.Bounded && !d.KeepWindowsOpen))
	}
	if in.IsClocked() {
		p.Watermark = max(p.Watermark, d.closingWatermark(in, o, p.Latest))
	}
	return nil
}

// isHeld reports whether an input is files that may not be looked at now.
func (d *driver) isHeld(in script.Input) bool {
	return in.Reader == script.Files && (d.HoldSources || d.resolver.Catalog.Object(in.Source).Connector.Paused)
}

func (p *progress) number(s file.Sighting) followedFile {
	p.Numbered++
	return followedFile{Sighting: s, Number: p.Numbered - 1, Watermark: source.NoWatermark}
}

// call numbers the new files, and forgets those that have been read and have been gone for a while.
func (p *progress) call(roster *file.Roster, now int64) error {
	known := make([]file.Sighting, len(p.Files))
	for i, f := range p.Files {
		known[i] = f.Sighting
	}
	seen, err := roster.Call(known)
	if err != nil {
		return err
	}
	var files []followedFile
	for i, sighting := range seen {
		var f followedFile
		if i < len(known) {
			f = p.Files[i]
		} else {
			f = p.number(sighting)
		}
		if f.Sighting, f.Missed = sighting, cmp.Or(f.Missed, now); !f.Gone {
			f.Missed = 0
		}
		if !f.Gone || f.Offset < f.Size || time.Duration(now-f.Missed)*time.Second < file.RememberFor {
			files = append(files, f)
		}
	}
	p.Files = files
	return nil
}

// watermarkOf returns the least watermark of the files that hold it, or the greatest if none does. A file that has been
// read to its end holds it until a later one has appeared, unless the source ends here.
func watermarkOf(files []followedFile, ends bool) int64 {
	least, greatest, newest := int64(math.MaxInt64), int64(source.NoWatermark), int64(0)
	for _, f := range files {
		newest = max(newest, f.Born)
	}
	for _, f := range files {
		mayGrow := !ends && !f.Gone && f.Watermark != source.NoWatermark && newest <= f.Modified
		if greatest = max(greatest, f.Watermark); f.Offset < f.Size || mayGrow {
			least = min(least, f.Watermark)
		}
	}
	return min(least, greatest)
}
