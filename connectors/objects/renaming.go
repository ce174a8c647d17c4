package objects

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"

	"github.com/zeebo/xxh3"
)

// fileSystem has folders and an atomic rename. What it does is durable when it returns, or for a new file when that is
// closed. A missing file is fs.ErrNotExist.
type fileSystem interface {
	readFile(path string) ([]byte, error)
	// create makes any folders, and replaces any file.
	create(path string) (io.WriteCloser, error)
	rename(from, to string) error
	remove(path string) error
}

// renaming is a Destination, but for Close, whose drafts are hidden files.
type renaming struct{ files fileSystem }

// draftPath hides a file from globs by both ends of its name.
func draftPath(final string) string {
	folder, name := path.Split(final)
	return folder + "." + name + ".draft"
}

func versionOf(data []byte) string { return strconv.FormatUint(xxh3.Hash(data), 16) }

func (r renaming) Load(path string) ([]byte, string, error) {
	data, err := r.files.readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	return data, versionOf(data), err
}

// Swap compares and then renames, so it misses a writer that comes between the two.
func (r renaming) Swap(path string, data []byte, had string) (string, error) {
	if _, has, err := r.Load(path); err != nil {
		return "", err
	} else if has != had {
		return "", ErrChanged
	}
	file, err := r.files.create(draftPath(path))
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return versionOf(data), r.files.rename(draftPath(path), path)
}

type hiddenFile struct{ io.WriteCloser }

func (f hiddenFile) Stage() (string, error) { return "", f.Close() }

func (r renaming) Draft(path string) (Draft, error) {
	file, err := r.files.create(draftPath(path))
	return hiddenFile{file}, err
}

func (r renaming) Publish(path, _ string) error { return r.files.rename(draftPath(path), path) }

func (r renaming) Abandon(path string) error {
	if err := r.files.remove(draftPath(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
