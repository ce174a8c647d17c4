package file

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/zeebo/xxh3"
)

// inode tells apart the files that exist at one time. A new file may get a deleted one's.
type inode struct{ device, number uint64 }

// entry is a file as a listing showed it. Two equal entries are taken to have the same content.
type entry struct {
	path     string
	inode    inode
	size     int64
	modified int64 // Unix nanoseconds
	object
}

// isImmutable reports whether the entry's inode vouches for all its bytes.
func (e entry) isImmutable() bool { return e.shelf != nil && e.shelf.location.Immutable }

func newEntry(path string, info fs.FileInfo) entry {
	stat := info.Sys().(*syscall.Stat_t)
	id := inode{device: uint64(stat.Dev), number: stat.Ino} //nolint:unconvert // Dev's type varies by system.
	return entry{path: path, inode: id, size: info.Size(), modified: info.ModTime().UnixNano()}
}

// stamp changes whenever the file is written.
func (e entry) stamp() uint64 {
	return xxh3.HashSeed(binary.AppendVarint(nil, e.size), uint64(e.modified))
}

// statEntry returns the regular file at a path, if there is one.
func statEntry(path string) (e entry, found bool, err error) {
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		return entry{}, false, nil
	case err != nil:
		return entry{}, false, cannotRead(path, err)
	}
	return newEntry(path, info), info.Mode().IsRegular(), nil
}

// errStale says that a file is no longer as it was listed. The cure is to list again.
var errStale = errors.New("the file changed after it was listed")

// openFile is an entry's file, open for reading.
type openFile struct {
	// File is nil for an object, which is remote instead.
	*os.File
	remote *entry
	// unchanged says that nothing has been written since the listing.
	unchanged bool
}

// open opens the very file that was listed, or fails with errStale.
func (e entry) open() (openFile, error) {
	if e.shelf != nil {
		return openFile{remote: new(e), unchanged: true}, nil
	}
	f, err := os.Open(e.path)
	if isAbsent(err) {
		return openFile{}, errStale
	} else if err != nil {
		return openFile{}, cannotRead(e.path, err)
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return openFile{}, cannotRead(e.path, err)
	}
	now := newEntry(e.path, info)
	if now.inode != e.inode {
		_ = f.Close()
		return openFile{}, errStale
	}
	return openFile{File: f, unchanged: now == e}, nil
}

// fill reads bytes that the listing showed to exist.
func (f openFile) fill(buffer []byte, offset int64) error {
	if f.remote != nil {
		return f.remote.shelf.fill(*f.remote, buffer, offset)
	}
	_, err := f.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		return errStale
	} else if err != nil {
		return cannotRead(f.Name(), err)
	}
	return nil
}

func (f openFile) release() {
	if f.File != nil {
		_ = f.Close()
	}
}
