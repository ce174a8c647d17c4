package file

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// census matches the files that exist now to the splits. Each step sees only the splits and files that
// the earlier steps left over:
//
//  1. The same name, inode, size and time: nothing has happened. This costs one stat.
//  2. The same inode, holding the bytes read so far: the file has grown or been renamed.
//  3. The same name, holding the bytes read so far: the file is a copy.
//  4. The same name, holding other bytes: an error. To read on would give garbage, and to start again
//     would give duplicates if the file was merely edited.
//  5. Any other split has vanished, and any other file is new.
//
// An object that has given records skips step 3. Its store says that it is another version, which the ends of what was
// read cannot disprove.
type census struct {
	files   finder
	now     time.Time
	byPath  map[string]entry
	byInode map[inode]entry
	// searched holds the folders whose other files have been added to byInode.
	searched map[string]bool
	claimed  map[inode]bool
	// vacated holds the paths of the splits that have vanished.
	vacated map[string]bool
}

func (s *scanner) takeCensus() error {
	listed, err := s.files.list()
	if err != nil {
		return err
	}
	c := newCensus(s.files, listed)
	left := c.claimUnchanged(s.splits)
	for _, step := range []func(*split) (bool, error){c.claimByInode, c.claimByName, c.checkReplaced} {
		if left, err = unmatched(left, step); err != nil {
			return err
		}
	}
	for _, f := range left {
		f.vanish(c.now)
		c.vacated[f.path] = true
		// While the whole folder is away, as when a disk is not mounted, nothing is known of its files.
		expired := s.scope.Once || c.now.Sub(f.since) >= s.rememberFor
		f.unreachable = !s.files.folderExists(f.firstPath)
		f.forgotten = f.until == nil && expired && !f.unreachable
	}
	if s.scope.Until != nil {
		return nil
	}
	return s.adopt(c, listed)
}

func newCensus(files finder, listed []entry) *census {
	c := &census{
		files: files, now: time.Now(), byPath: make(map[string]entry, len(listed)), byInode: map[inode]entry{},
		searched: map[string]bool{}, claimed: make(map[inode]bool, len(listed)), vacated: map[string]bool{},
	}
	for _, e := range listed {
		c.byPath[e.path] = e
	}
	return c
}

func unmatched(splits []*split, match func(*split) (bool, error)) (left []*split, err error) {
	for _, f := range splits {
		if matched, err := match(f); err != nil {
			return nil, err
		} else if !matched {
			left = append(left, f)
		}
	}
	return left, nil
}

// unclaimedAt returns the file at a path, which need not match the pattern, if no split has it yet.
func (c *census) unclaimedAt(path string) (e entry, found bool, err error) {
	if e, found = c.byPath[path]; !found {
		e, found, err = c.files.stat(path)
	}
	return e, found && !c.claimed[e.inode], err
}

// claimUnchanged returns the other splits, the missing ones last so that they yield to the rest.
func (c *census) claimUnchanged(splits map[string]*split) []*split {
	var changed, missing []*split
	for _, f := range splits {
		if f.forgotten {
			continue
		}
		if f.missing {
			missing = append(missing, f)
		} else if e, found, _ := c.unclaimedAt(f.path); found && e == f.seen { // the next step reports an error
			c.claimed[e.inode] = true
		} else {
			changed = append(changed, f)
		}
	}
	return append(changed, missing...)
}

func (c *census) claimByInode(f *split) (bool, error) {
	e, found, err := c.unclaimedAt(f.path)
	if err == nil && (!found || e.inode != f.inode) {
		e, found, err = c.findInode(f.inode, filepath.Dir(f.path))
	}
	if err != nil || !found {
		return false, err
	}
	like, err := recognize(e, f.known().extent)
	if err != nil || !like.whole || like.birth != f.birth && like.birth != 0 && f.birth != 0 {
		return false, err
	}
	c.claim(f, e, like)
	return true, nil
}

// findInode looks among the files that match the pattern, and among the other files of a folder.
func (c *census) findInode(id inode, folder string) (entry, bool, error) {
	if len(c.searched) == 0 {
		for _, e := range c.byPath {
			c.byInode[e.inode] = e
		}
	}
	if !c.searched[folder] {
		c.searched[folder] = true
		neighbours, err := c.files.neighbours(folder)
		if err != nil {
			return entry{}, false, err
		}
		for _, e := range neighbours {
			if _, listed := c.byInode[e.inode]; !listed {
				c.byInode[e.inode] = e
			}
		}
	}
	e, found := c.byInode[id]
	return e, found && !c.claimed[id], nil
}

func (c *census) claimByName(f *split) (bool, error) {
	e, like, found, err := c.namesake(f)
	if !found || !like.whole || e.shelf != nil && f.known().offset > 0 {
		return false, err
	}
	c.claim(f, e, like)
	return true, nil
}

// namesake compares the unclaimed file that has the split's name with what was read.
func (c *census) namesake(f *split) (e entry, like likeness, found bool, err error) {
	if e, found, err = c.unclaimedAt(f.path); found {
		like, err = compare(e, f.known().extent)
	}
	return e, like, found && err == nil, err
}

func (c *census) claim(f *split, e entry, like likeness) {
	c.claimed[e.inode] = true
	f.settle(e, like.birth, c.now)
}

// checkReplaced fails if a file that has given records now holds something else. A name that was seen to
// be vacant is free for a new file, unless that begins like the old one, as a half-made copy does.
func (c *census) checkReplaced(f *split) (bool, error) {
	if _, listed := c.byPath[f.path]; !listed || f.known().offset == 0 {
		return false, nil
	}
	e, like, found, err := c.namesake(f)
	if !found || f.missing && !like.head {
		return false, err
	}
	if e.shelf != nil {
		return false, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "object %q was overwritten", f.path).
			Detailf("The source has read records of an earlier version.").
			Hintf("Put that version back to go on, or move the object to a new name to have it read from its start. " +
				"To mirror objects that are overwritten, use a table with mode = 'snapshot'.")
	}
	verb := "replaced by one with other content"
	if e.inode == f.inode && like.birth == f.birth {
		verb = "rewritten in place"
	}
	return false, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "file %q was %s", f.path, verb).
		Detailf("The source has read its first %d bytes, and the file no longer holds them.", f.known().length).
		Hintf("Restore the file to go on, give it a new name to have it read from its start, " +
			"or create the source again. Rotate logs by renaming them, not by truncating them.")
}

// adopt makes a split of each file that is left over. It passes over an empty file under the name of a
// missing one, because only its content will tell whether that is coming back.
func (s *scanner) adopt(c *census, listed []entry) error {
	for _, e := range listed {
		if c.claimed[e.inode] || e.size == 0 && c.vacated[e.path] {
			continue
		}
		like, err := compare(e, extent{})
		if err != nil {
			return err
		}
		f := &split{}
		f.firstPath = e.path
		c.claim(f, e, like)
		s.splits[splitID(e.path, c.now)] = f
	}
	return nil
}

// likeness is how a file compares with what was read from a split.
type likeness struct {
	// head says that it begins alike, and whole that it also has the same bytes before the offset.
	head, whole bool
	birth       int64
}

// recognize is compare for a file with the inode that was read.
func recognize(e entry, read extent) (likeness, error) {
	if e.isImmutable() {
		return likeness{head: true, whole: true}, nil
	}
	return compare(e, read)
}

func compare(e entry, read extent) (like likeness, err error) {
	f, err := e.open()
	if err != nil {
		return like, err
	}
	defer f.release()
	holds := func(want fingerprint, end int64) bool {
		if end > e.size {
			return false
		}
		data := make([]byte, want.length)
		err = errors.Join(err, f.fill(data, end-want.length))
		return fingerprintOf(data) == want
	}
	like = likeness{birth: f.birth(), head: holds(read.head, read.head.length)}
	like.whole = like.head && holds(read.tail, read.length)
	return like, err
}
