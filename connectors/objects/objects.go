// Package objects reaches S3 and HDFS through one interface, Store. Its writing half also exists for the server's own
// disks.
//
// Reading is by range, and each read names the version that a listing showed, so bytes of two versions are never
// mixed. Writing has two phases: a Draft is staged, which makes it durable but not visible, and later published, by
// any process that has its ticket. In between, the writer records the tickets in a small object of its own, with Swap.
//
// Paths have slashes between their names and none at either end. They are within a bucket or a file system.
package objects

import (
	"errors"
	"io"
	"time"
)

// Store is a bucket or a file system. It is not safe for concurrent use.
type Store interface {
	Destination
	// Check reports why the store does not answer for a folder, which need not exist.
	Check(folder string) error
	// List returns all the objects and folders directly in a folder whose names have a prefix. Where folders exist in
	// their own right, it fails with fs.ErrNotExist for one that does not.
	List(folder, prefix string) ([]Object, error)
	// ReadAt fills a buffer from an object that was listed, or fails with ErrChanged.
	ReadAt(o Object, buffer []byte, offset int64) error
}

// Destination is a place to write whole objects. It is not safe for concurrent use.
type Destination interface {
	// Load returns a small object and its version. Both are empty if there is none.
	Load(path string) (data []byte, version string, err error)
	// Swap replaces a small object at once, or fails with ErrChanged if it no longer has the version that it had.
	Swap(path string, data []byte, had string) (version string, err error)
	// Draft begins an object.
	Draft(path string) (Draft, error)
	// Publish makes a staged draft visible. If the draft is gone, a file system fails with fs.ErrNotExist. S3, which can
	// lose one, succeeds if the object is there and otherwise fails with ErrSpoiled.
	Publish(path, ticket string) error
	// Abandon removes any drafts for a path, whoever began them.
	Abandon(path string) error
	// Close releases connections and open drafts. It abandons nothing.
	Close()
}

// Workspace is a Destination whose objects do not last. A disk is one, and so is a Store on S3.
type Workspace interface {
	Destination
	// List is a Store's, except that a folder which does not exist is empty.
	List(folder, prefix string) ([]Object, error)
	// Remove removes an object, or a folder and all that is in it. Neither need exist.
	Remove(path string) error
}

// Draft is an object that is being written.
type Draft interface {
	io.Writer
	// Stage ends the draft, makes it durable and returns what Publish needs.
	Stage() (ticket string, err error)
}

// Object is one version of an object, or a folder.
type Object struct {
	Path     string
	IsFolder bool
	// ID stays the same only while the object is left alone or, where that can be done, appended to or renamed.
	ID       uint64
	ETag     string
	Size     int64
	Modified time.Time
}

// ErrChanged says that an object is no longer the version that the caller knows.
var ErrChanged = errors.New("the object has been changed or removed")

// ErrSpoiled says that a staged draft is gone or damaged, and that its object does not exist.
var ErrSpoiled = errors.New("the draft can no longer be published")

// Join puts a name after a folder, which may be the empty one at the top.
func Join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}
