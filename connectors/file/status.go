package file

import (
	"cmp"
	"time"

	"github.com/millrace-db/millrace/connectors"
)

// moment orders what happens to files. What the scanner has watched counts first, since a file that is renamed into
// place was born before it appeared. The file system's clock orders what one census finds, and names break its ties.
type moment struct {
	census, stamp int64
	path          string
}

func (m moment) after(other moment) bool {
	return cmp.Or(
		cmp.Compare(m.census, other.census), cmp.Compare(m.stamp, other.stamp), cmp.Compare(m.path, other.path),
	) > 0
}

// date notes when a file that is about to be settled as e appeared and was last written.
func (f *split) date(e entry, birth int64, now time.Time) {
	if f.appeared == (moment{}) {
		f.appeared = moment{now.UnixNano(), cmp.Or(birth, e.modified), f.firstPath}
	}
	if e.size != f.seen.size || e.modified != f.seen.modified {
		// A copy may keep its original's time, which is before its own birth.
		f.written = moment{now.UnixNano(), max(e.modified, birth), f.firstPath}
	}
}

// Status counts a file as finished once another exists that appeared after its last write.
func (s *scanner) Status(id string) connectors.SplitStatus {
	f := s.splits[id]
	status := connectors.SplitStatus{Name: f.path}
	if f.withheld || f.hasUnread() {
		status.Unread = f.unread()
	}
	switch {
	case f.withheld, f.missing && f.unreachable:
		status.Outlook = connectors.Obscured
	case f.missing, s.newest.after(f.written):
		status.Outlook = connectors.Finished
	}
	return status
}
