package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	formatVersion = 1
	stampFormat   = "millrace store format %d\n"
	stampName     = "FORMAT"
	newStampName  = "FORMAT.new"
	dataName      = "badger"
)

// folder is a locked data directory whose format has been checked.
type folder struct {
	root *os.File // holds the lock
	data *os.File // Badger's directory
	// synced is the modification time that data had when it was last synced, if any later change must alter it.
	synced time.Time
}

func openFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, ioError("create the data directory", err)
	}
	root, err := os.Open(dir)
	if err != nil {
		return nil, ioError("open the data directory", err)
	}
	f := &folder{root: root}
	for _, step := range []func() error{f.lock, f.checkStamp, f.openData, f.removeEmptyLogs, f.spareLastLog} {
		if err := step(); err != nil {
			return nil, errors.Join(err, f.close())
		}
	}
	return f, nil
}

func (f *folder) path(name string) string { return filepath.Join(f.root.Name(), name) }

func (f *folder) lock() error {
	err := unix.Flock(int(f.root.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return pgerr.New(pgerr.ObjectInUse, "data directory %q is in use by another process", f.root.Name()).
			Hintf("Stop that process, or choose another directory.")
	}
	return ioError("lock the data directory", err)
}

func (f *folder) checkStamp() error {
	stamp, err := os.ReadFile(f.path(stampName))
	if errors.Is(err, fs.ErrNotExist) {
		return f.initialize()
	}
	if err != nil {
		return ioError("read the format stamp", err)
	}
	var version int
	if _, err := fmt.Sscanf(string(stamp), stampFormat, &version); err != nil || version < 1 {
		return f.notAStore()
	}
	if version > formatVersion {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"data directory %q has format version %d, but this Millrace reads only up to version %d",
			f.root.Name(), version, formatVersion).Hintf("Upgrade Millrace.")
	}
	return nil
}

func (f *folder) notAStore() error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "directory %q is not empty and is not a Millrace store",
		f.root.Name()).Hintf("Choose an empty or new directory.")
}

// initialize stamps an empty folder. What volumes and file browsers leave in one does not count.
func (f *folder) initialize() error {
	names, err := f.root.Readdirnames(0)
	if err != nil {
		return ioError("list the data directory", err)
	}
	if f.hasDraft() {
		return f.unfinishedRestore()
	}
	for _, name := range names {
		if name != newStampName && name != "lost+found" && !strings.HasPrefix(name, ".") {
			return f.notAStore()
		}
	}
	return ioError("write the format stamp", f.writeStamp())
}

func (f *folder) writeStamp() error {
	file, err := os.Create(f.path(newStampName))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, stampFormat, formatVersion)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.path(newStampName), f.path(stampName)); err != nil {
		return err
	}
	return f.syncParent()
}

func (f *folder) syncParent() error {
	parent, err := os.Open(f.path(".."))
	if errors.Is(err, fs.ErrPermission) { // Someone else made the folder, then, and not just now.
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

func (f *folder) openData() error {
	err := os.Mkdir(f.path(dataName), 0o700)
	if err == nil {
		err = f.root.Sync()
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		f.data, err = os.Open(f.path(dataName))
	}
	return ioError("open the data directory", err)
}

// removeEmptyLogs deletes what a kill leaves while Badger creates or deletes a log, and on which it fails to open.
func (f *folder) removeEmptyLogs() error {
	logs, err := f.files(".mem", ".vlog")
	for _, log := range logs {
		if info, statErr := os.Stat(log); statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(log))
		}
	}
	return ioError("remove empty logs", err)
}

// spareLastLog begins the next value log, if the last was closed in good order. Badger takes a damaged entry in the
// newest for a torn write, and would cut off all the sound blocks after it.
func (f *folder) spareLastLog() error {
	const headerBytes = 20 // all zero, with no encryption
	logs, err := f.files(".vlog")
	if err != nil || len(logs) == 0 {
		return ioError("list the data directory", err)
	}
	newest := 0
	for _, log := range logs {
		number, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(log), ".vlog")) // Badger refuses any other name
		newest = max(newest, number)
	}
	path := func(number int) string { return filepath.Join(f.data.Name(), fmt.Sprintf("%06d.vlog", number)) }
	last, err := os.Stat(path(newest))
	// An open log has twice its nominal size.
	if err == nil && headerBytes < last.Size() && last.Size() < 2*valueLogBytes {
		err = os.WriteFile(path(newest+1), make([]byte, headerBytes), 0o600)
	}
	return ioError("begin a value log", err)
}

// files returns the paths of Badger's files that have one of the extensions.
func (f *folder) files(extensions ...string) ([]string, error) {
	entries, err := os.ReadDir(f.data.Name())
	var paths []string
	for _, entry := range entries {
		for _, extension := range extensions {
			if filepath.Ext(entry.Name()) == extension {
				paths = append(paths, filepath.Join(f.data.Name(), entry.Name()))
			}
		}
	}
	return paths, err
}

// syncNames makes the names of new log files durable, which Badger does not. It costs only a stat if there are none.
func (f *folder) syncNames() error {
	now := time.Now()
	info, err := f.data.Stat()
	if err != nil || info.ModTime().Equal(f.synced) {
		return err
	}
	// Another change within the same tick of the file system's clock would leave the time as it is.
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if now.Sub(info.ModTime()) > tick {
		f.synced = info.ModTime()
	}
	return f.data.Sync()
}

func (f *folder) freeSpace() (int64, error) {
	var stat unix.Statfs_t
	err := unix.Fstatfs(int(f.root.Fd()), &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}

// close unlocks the folder outright. Closing alone would leave the lock with any child that the program is just
// starting, which has a copy of every descriptor between its fork and its exec.
func (f *folder) close() (err error) {
	if f.data != nil {
		err = f.data.Close()
	}
	return errors.Join(err, unix.Flock(int(f.root.Fd()), unix.LOCK_UN), f.root.Close())
}
