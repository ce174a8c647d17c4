package file

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// listingShare keeps a source with very many objects from spending more than about a tenth of its time listing them.
const listingShare = 10

// shelf is one reader's view of an object store. It answers from its last listing until that is due again, or a read
// has shown it to be wrong.
type shelf struct {
	site
	ctx context.Context

	// mu is for the reads of a pass, which may be concurrent.
	mu sync.Mutex
	// store is nil until the first listing.
	store  objects.Store
	listed []entry
	byPath map[string]entry
	// absent says that the listing found no folder to look in.
	absent bool
	// due is when to list again, and zero if the listing cannot be relied on.
	due   time.Time
	ahead readAhead
}

// object is what an entry needs to be read from a store. It is zero for a file on disk.
type object struct {
	shelf *shelf
	etag  string
}

func (s *shelf) check() error {
	listed, err := s.list()
	if err == nil && (s.absent || len(listed) == 0 && !s.location.IsFolder && !isGlob(s.location.Path)) {
		return pgerr.New(pgerr.UndefinedFile, "could not read %q: no such object or folder", s.pattern)
	}
	return err
}

func (s *shelf) folderExists(string) bool         { return !s.absent }
func (*shelf) stat(string) (entry, bool, error)   { return entry{}, false, nil }
func (*shelf) neighbours(string) ([]entry, error) { return nil, nil }

func (s *shelf) edition(path string) (entry, edition, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due.IsZero() {
		if err := s.relist(); err != nil {
			return entry{}, edition{}, err
		}
	}
	e := s.byPath[path]
	return e, edition{Inode: e.inode.number, Size: e.size, Modified: e.modified, Changed: e.modified}, nil
}

func (s *shelf) list() ([]entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.due) {
		return s.listed, nil
	}
	err := s.relist()
	return s.listed, err
}

func (s *shelf) relist() (err error) {
	if s.store == nil {
		if s.store, err = s.location.Open(s.ctx); err != nil {
			return err
		}
	}
	began := time.Now()
	listed, err := s.glob(splitGlob(s.location))
	if s.absent = errors.Is(err, fs.ErrNotExist); err != nil && !s.absent {
		s.due = time.Time{}
		return s.explain(string(s.pattern), err)
	}
	slices.SortFunc(listed, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	s.listed, s.byPath = listed, make(map[string]entry, len(listed))
	for _, e := range listed {
		s.byPath[e.path] = e
	}
	s.due = time.Now().Add(max(s.refresh, listingShare*time.Since(began)))
	return nil
}

// glob returns the objects below a folder that match a pattern for each level. It asks only for names that can match.
func (s *shelf) glob(folder string, levels []string) (found []entry, _ error) {
	level, below := levels[0], levels[1:]
	if !isGlob(level) && len(below) > 0 {
		return s.glob(objects.Join(folder, level), below)
	}
	children, err := s.store.List(folder, level[:strings.IndexAny(level+"*", globCharacters)])
	if err != nil {
		return nil, err
	}
	if len(below) == 0 && !isGlob(s.location.Path) && !isGlob(level) {
		below = []string{"*"} // the path names an object or a folder
	}
	for _, child := range children {
		switch {
		case !matches(level, path.Base(child.Path)):
		case child.IsFolder && len(below) > 0:
			more, err := s.glob(child.Path, below)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			found = append(found, more...)
		case !child.IsFolder && len(levels) == 1:
			found = append(found, entry{
				path: s.location.Origin + child.Path, inode: inode{number: child.ID}, size: child.Size,
				modified: child.Modified.UnixNano(), object: object{s, child.ETag},
			})
		}
	}
	return found, nil
}

// fill reads bytes of the very version that was listed, or fails with errStale.
func (s *shelf) fill(e entry, buffer []byte, offset int64) error {
	if offset+int64(len(buffer)) > e.size {
		return errStale
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o := objects.Object{Path: e.path[len(s.location.Origin):], ID: e.inode.number, ETag: e.etag, Size: e.size}
	err := s.ahead.fill(e, buffer, offset, func(into []byte, at int64) error { return s.store.ReadAt(o, into, at) })
	if errors.Is(err, objects.ErrChanged) {
		s.due = time.Time{}
		return errStale
	}
	return s.explain(e.path, err)
}

func (*shelf) explain(path string, err error) error {
	if _, worded := errors.AsType[*pgerr.Error](err); worded || err == nil {
		return err
	}
	return cannotRead(path, err)
}

func (s *shelf) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ahead = (readAhead{}); s.store != nil {
		s.store.Close()
	}
}

// paced is a scanner of a shelf. It spares polls that could find nothing.
type paced struct {
	connectors.Scanner
	shelf *shelf
	// idle says that the last poll found nothing to read or to wait for.
	idle bool
}

// Insist implements connectors.Remote.
func (p *paced) Insist() {
	p.shelf.mu.Lock()
	defer p.shelf.mu.Unlock()
	p.shelf.due = time.Time{}
}

func (p *paced) Poll() ([]string, error) {
	p.shelf.mu.Lock()
	if p.idle {
		p.shelf.ahead = readAhead{}
	}
	spared := p.idle && time.Now().Before(p.shelf.due)
	if p.shelf.mu.Unlock(); spared {
		return nil, nil
	}
	ready, err := p.Scanner.Poll()
	p.idle = err == nil && len(ready) == 0 && !p.Withholds(time.Now())
	return ready, err
}
