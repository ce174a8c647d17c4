package objects

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// disk is the server's own file system.
type disk struct {
	renaming
	open map[*os.File]bool
}

// Disk returns a workspace whose paths are the server's own.
func Disk() Workspace {
	d := &disk{open: map[*os.File]bool{}}
	d.files = d
	return d
}

func (d *disk) Close() {
	for file := range d.open {
		_ = file.Close() // it was not staged
	}
	clear(d.open)
}

func (*disk) List(folder, prefix string) (listed []Object, _ error) {
	children, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, child := range children {
		// One that has gone since is left out.
		if info, err := child.Info(); err == nil && strings.HasPrefix(child.Name(), prefix) {
			listed = append(listed, Object{
				Path: Join(folder, child.Name()), IsFolder: info.IsDir(), Size: info.Size(), Modified: info.ModTime(),
			})
		}
	}
	return listed, err
}

func (*disk) Remove(path string) error { return os.RemoveAll(path) }

func (*disk) readFile(path string) ([]byte, error) { return os.ReadFile(path) }
func (*disk) remove(path string) error             { return os.Remove(path) }

func (*disk) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return &fs.PathError{Op: "rename", Path: from, Err: errors.Unwrap(err)}
	}
	return SyncFolder(filepath.Dir(to))
}

func (d *disk) create(path string) (io.WriteCloser, error) {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	d.open[file] = true
	return diskFile{file, d}, nil
}

type diskFile struct {
	*os.File
	disk *disk
}

// Close fails if the file has been removed, for a draft that is missing later is taken to have been published.
func (f diskFile) Close() error {
	delete(f.disk.open, f.File)
	_, missing := os.Stat(f.Name())
	return errors.Join(f.Sync(), f.File.Close(), missing, SyncFolder(filepath.Dir(f.Name())))
}

// MakeFolder is os.MkdirAll made durable.
func MakeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return os.MkdirAll(path, 0o777)
	}
	if err := MakeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	return SyncFolder(parent)
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // which journals folders and cannot sync one
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
