package file

import (
	"math"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
)

// split is one file, under whatever names it comes to have.
type split struct {
	bookmark
	// until is where a replay ends. It is nil in any other pass.
	until *bookmark
	// records reads what follows the file's header. It is nil until that has been read.
	records     format.Records
	headerBytes int
	// pass is nil unless the file is being read in order.
	pass *pass
	// atRest says that the file's last line is whole, without waiting to see.
	atRest bool

	// seen is the file when it was last verified, and the zero entry if it must be verified again.
	seen entry
	// since is when the file came to be as it was seen, or went missing.
	since time.Time
	// appeared and written are when the file was made and last changed.
	appeared, written moment
	// unreachable says that the file is missing along with its whole folder.
	unreachable bool
	// drained says that reading the file as it was seen gives nothing more, and withheld that this leaves
	// an unfinished line.
	drained, withheld bool
	// rejectedAt is when this pass last rejected the file, and hushed says that it was too soon to do so again.
	rejectedAt time.Time
	hushed     bool

	// moved, lost and forgotten are news for the next chunk to carry: new whereabouts, the number of
	// bytes that vanished unread, and the end of the split.
	moved     bool
	lost      int64
	forgotten bool
}

// known returns the furthest point to which the file is known to have been read, by any pass.
func (f *split) known() *progress {
	if f.until != nil {
		return &f.until.progress
	}
	return &f.progress
}

// end returns the offset at which reading stops.
func (f *split) end() int64 {
	if f.until != nil && !f.until.rejected {
		return f.until.offset
	}
	if f.route != inPlace {
		return math.MaxInt64
	}
	return f.seen.size
}

func (f *split) hasUnread() bool {
	return !f.missing && !f.drained && f.offset < f.end() && (f.route == inPlace || !f.isSpent())
}

// isSpent reports whether another pass would only find what the last did.
func (f *split) isSpent() bool {
	if f.until != nil {
		return f.rejected && f.offset == f.until.offset
	}
	return f.exhausted && f.length == f.seen.size || f.rejected && f.refused == f.seen.stamp()
}

// unread returns how many bytes are left of a file that has some. How far a pass has got is known only roughly.
func (f *split) unread() int64 {
	switch {
	case f.route == inPlace:
		return f.end() - f.offset
	case f.pass != nil:
		return max(f.seen.size-f.pass.reached.Load(), 1)
	}
	return max(f.seen.size-f.length, 1)
}

// settle accepts e as the split's file.
func (f *split) settle(e entry, birth int64, now time.Time) {
	f.date(e, birth, now)
	found := whereabouts{firstPath: f.firstPath, path: e.path, inode: e.inode, birth: birth}
	f.moved = f.moved || found != f.whereabouts && f.until == nil
	f.whereabouts = found
	switch modified := time.Unix(0, e.modified); {
	case f.since.IsZero() && modified.Before(now):
		// The file system's clock may not be ours, so it is believed only for what we could not watch.
		f.since = modified
	case e.size != f.seen.size || e.modified != f.seen.modified:
		f.since = now
	}
	f.seen, f.drained, f.withheld = e, false, false
}

// vanish notes that the split's file is nowhere to be found.
func (f *split) vanish(now time.Time) {
	if f.missing && !f.since.IsZero() {
		return
	}
	if f.until == nil && !f.missing {
		f.moved = true
		if !f.rejected && (f.withheld || f.hasUnread()) {
			f.lost = f.unread()
		}
	}
	f.missing, f.withheld, f.seen, f.since = true, false, entry{}, now
}

// chunk returns records along with the split's present offset.
func (f *split) chunk(records connectors.Records) *connectors.Chunk {
	f.moved = false
	if f.pass != nil && f.offset > 0 {
		f.extent = f.pass.extent
	} else if f.pass != nil {
		f.head = f.pass.extent.head
	}
	b := f.bookmark
	if f.until != nil {
		b.whereabouts, b.shown = f.until.whereabouts, f.until.shown
		if b.offset == f.until.offset {
			b.progress = f.until.progress
		}
	}
	return &connectors.Chunk{Records: records, Offset: b.encode(), End: f.offset}
}
