package file

import (
	"context"
)

// finder finds the files of a source, on disk (pattern) or in an object store (shelf).
type finder interface {
	// check fails if the place does not exist, which is more likely a mistake than an empty source.
	check() error
	// list returns the files that match.
	list() ([]entry, error)
	// folderExists reports whether the place where a file belongs is there, so that its absence means something.
	folderExists(file string) bool
	// stat and neighbours find files that need not match, where those are followed.
	stat(path string) (e entry, found bool, err error)
	neighbours(folder string) ([]entry, error)
	// edition returns the file at a path that was listed, or zero values if there is none now.
	edition(path string) (entry, edition, error)
	close()
}

// finder touches nothing outside.
func (p site) finder(ctx context.Context) finder {
	if p.location == nil {
		return p.pattern
	}
	return &shelf{site: p, ctx: ctx}
}

func (pattern) stat(path string) (entry, bool, error)       { return statEntry(path) }
func (pattern) neighbours(folder string) ([]entry, error)   { return listFolder(folder) }
func (pattern) edition(path string) (entry, edition, error) { return statEdition(path) }
func (pattern) close()                                      {}
