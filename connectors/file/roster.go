package file

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Roster follows the files of a source for a reader that is somewhere else. It reads only the ends of each, to know it
// again. It is not safe for concurrent use.
type Roster struct {
	site
	files  finder
	listed time.Time
}

// Sighting is a file as it was last seen. Its JSON is a stored format.
type Sighting struct {
	Path string    `json:"path"`
	ID   [2]uint64 `json:"id"`
	Size int64     `json:"size"`
	// Born and Modified are in Unix nanoseconds.
	Born     int64 `json:"born"`
	Modified int64 `json:"modified"`
	// Head and Tail are the CRC-32s of its first and last EndBytes.
	Head uint32 `json:"head"`
	Tail uint32 `json:"tail"`
	// Still says that a last line with no newline is a record, and Gone that the file is no longer to be found.
	Still bool `json:"still,omitempty"`
	Gone  bool `json:"gone,omitempty"`
}

// EndBytes returns how much of each end of the file has been summed.
func (s Sighting) EndBytes() int64 { return min(s.Size, 1024) }

func (s Sighting) inode() inode { return inode{s.ID[0], s.ID[1]} }

// NewRoster takes the options of a source, and touches nothing outside. The caller must Close it.
func NewRoster(ctx context.Context, options map[string]string) (*Roster, error) {
	p, err := parseSite(options)
	if err != nil {
		return nil, err
	}
	return &Roster{site: p, files: p.finder(ctx)}, nil
}

// Close releases any connections.
func (r *Roster) Close() { r.files.close() }

// Check fails if the place of the files does not exist.
func (r *Roster) Check() error { return r.files.check() }

// Followed returns the files that a source has been reading, which may since have been renamed out of its path, as
// sightings of which nothing is known yet.
func Followed(offsets connectors.Offsets) (files []Sighting) {
	for _, split := range slices.Sorted(maps.Keys(offsets)) {
		if b, err := parseBookmark(offsets[split]); err == nil && !b.missing {
			files = append(files, Sighting{Path: b.path, ID: [2]uint64{b.inode.device, b.inode.number}})
		}
	}
	return files
}

// IsDue reports whether the source would list its files again by now.
func (r *Roster) IsDue() bool { return time.Since(r.listed) >= r.refresh }

// IsStale reports whether the last Call told nothing new, because a file was moved under it.
func (r *Roster) IsStale() bool { return r.listed.IsZero() }

// Call returns what has become of each known file, and then the files that are new. As in a census, a file is known by
// its inode or else by its name, and must still hold what it held.
func (r *Roster) Call(known []Sighting) ([]Sighting, error) {
	listed, err := r.files.list()
	if r.listed = time.Now(); err != nil {
		return nil, err
	}
	c, seen := newCensus(r.files, listed), slices.Clone(known)
	for i := range seen {
		seen[i].Gone = true
	}
	for _, byName := range []bool{false, true} {
		for i := 0; i < len(seen) && err == nil; i++ {
			if seen[i].Gone {
				err = c.follow(&seen[i], byName, known[i].Gone)
			}
		}
	}
	for _, e := range listed {
		if err == nil && !c.claimed[e.inode] {
			c.claimed[e.inode], seen = true, append(seen, Sighting{})
			_, err = seen[len(seen)-1].become(e)
		}
	}
	isAway := func(s Sighting) bool { return s.Gone && !r.files.folderExists(s.Path) }
	if err == nil && slices.ContainsFunc(seen, isAway) {
		err = r.files.check() // While the whole folder is away, nothing is known of its files.
	}
	if errors.Is(err, errStale) {
		r.listed = time.Time{}
		return known, nil
	}
	return seen, err
}

// follow looks for a known file in one of the two ways. Once it has been missed, its name is free for another.
func (c *census) follow(s *Sighting, byName, wasGone bool) error {
	e, found := c.byPath[s.Path]
	var err error
	if !byName && (!found || e.inode != s.inode()) {
		e, found, err = c.findInode(s.inode(), filepath.Dir(s.Path))
	}
	if !found || c.claimed[e.inode] {
		return err
	}
	if c.claimed[e.inode], err = s.become(e); c.claimed[e.inode] || err != nil || !byName || wasGone {
		return err
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "file %q was rewritten, or replaced by another", s.Path).
		Hintf("Restore the file to go on, or give it a new name to have it read from its start.")
}

// become takes a file as the next sighting, if it holds what the last one had.
func (s *Sighting) become(e entry) (holds bool, err error) {
	next := *s
	if e.inode != s.inode() || e.size != s.Size || e.modified != s.Modified {
		f, err := e.open()
		if err != nil {
			return false, err
		}
		defer f.release()
		if e.size < s.Size || s.Size > 0 && e.isImmutable() {
			return false, nil
		}
		if was, err := s.summed(f); err != nil || was != *s {
			return false, err
		}
		next.ID, next.Size, next.Modified = [2]uint64{e.inode.device, e.inode.number}, e.size, e.modified
		next.Born = cmp.Or(s.Born, f.birth(), e.modified)
		if next, err = next.summed(f); err != nil {
			return false, err
		}
	}
	next.Path, next.Gone, next.Still = e.path, false, e.isImmutable() || time.Since(time.Unix(0, e.modified)) >= stillFor
	*s = next
	return true, nil
}

// summed returns the sighting with the sums that a file has at its places.
func (s Sighting) summed(f openFile) (_ Sighting, err error) {
	data := make([]byte, s.EndBytes())
	sum := func(offset int64) uint32 {
		if len(data) > 0 {
			err = cmp.Or(err, f.fill(data, offset))
		}
		return crc32.ChecksumIEEE(data)
	}
	s.Head, s.Tail = sum(0), sum(s.Size-s.EndBytes())
	return s, err
}

// IsPlain reports whether the options of a source, less those that have their defaults, say only where its files are.
func IsPlain(options map[string]string) bool {
	for name := range options {
		isPlace := func(o connectors.Option) bool { return o.Name == name }
		if name != "path" && !slices.ContainsFunc(Connector.ConnectionOptions, isPlace) {
			return false
		}
	}
	return true
}
