package remote

import (
	"cmp"
	"math"
	"time"

	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/source"
)

// rememberFor is how many seconds a file that has vanished may take to come back without being read again.
const rememberFor = 60

// listFiles brings up to date the files of a source that the job reads itself, and the watermark that follows from them.
func (d *driver) listFiles(number int, p *progress, isAsked bool) error {
	in := d.script.Inputs[number]
	o := d.resolver.Catalog.Object(in.Source)
	if d.HoldSources || o.Connector.Paused {
		return nil
	}
	resolved, err := d.resolver.Resolve(o)
	if err == nil && d.rosters[number] == nil {
		var roster *file.Roster
		if roster, err = file.NewRoster(d.life, resolved.Connector.Options); err == nil {
			d.rosters[number] = roster
		}
	}
	if err == nil && (isAsked || d.rosters[number].IsDue()) {
		err = endpoint.Redact(resolved.Connector, p.call(d.rosters[number], time.Now().Unix()))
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
		f := followedFile{Number: p.Numbered, Watermark: source.NoWatermark}
		if i < len(known) {
			f = p.Files[i]
		} else {
			p.Numbered++
		}
		if f.Sighting, f.Missed = sighting, cmp.Or(f.Missed, now); !f.Gone {
			f.Missed = 0
		}
		if !f.Gone || f.Offset < f.Size || now-f.Missed < rememberFor {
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
