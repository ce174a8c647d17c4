package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// draftName is where a store is made before it takes its place. That is inside the folder, which may be a volume.
const draftName = "restoring"

// Assemble has build make and close a store in a draft folder, and then moves that into dir. The stamp moves last, so
// dir is no store until it is a whole one. It must be missing or empty, or hold only what an unfinished call left.
func Assemble(dir string, build func(draft string) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return ioError("create the data directory", err)
	}
	root, err := os.Open(dir)
	if err != nil {
		return ioError("open the data directory", err)
	}
	f := &folder{root: root}
	return errors.Join(f.assemble(build), f.close())
}

func (f *folder) assemble(build func(draft string) error) error {
	for _, step := range []func() error{f.lock, f.checkVacant, f.discardDraft} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := build(f.path(draftName)); err != nil {
		return errors.Join(err, f.discardDraft())
	}
	return ioError("move the restored store into place", f.promoteDraft())
}

func (f *folder) checkVacant() error {
	names, err := f.root.Readdirnames(0)
	if err != nil {
		return ioError("list the data directory", err)
	}
	ours := []string{"lost+found"}
	if f.hasDraft() {
		ours = append(ours, draftName, dataName)
	}
	for _, name := range names {
		if !slices.Contains(ours, name) && !strings.HasPrefix(name, ".") {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "directory %q is not empty", f.root.Name()).
				Hintf("Restore into an empty or new directory.")
		}
	}
	return nil
}

// hasDraft reports whether there is a draft, as opposed to nothing or something else of that name.
func (f *folder) hasDraft() bool {
	entries, err := os.ReadDir(f.path(draftName))
	return err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !slices.Contains([]string{stampName, newStampName, dataName}, entry.Name())
	})
}

func (f *folder) unfinishedRestore() error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "directory %q holds a restore that did not finish",
		f.root.Name()).Hintf("Run millrace restore again.")
}

// discardDraft removes the draft last, because it is what shows that the rest is no store's.
func (f *folder) discardDraft() error {
	err := os.RemoveAll(f.path(dataName))
	if err == nil {
		err = os.RemoveAll(f.path(draftName))
	}
	return ioError("remove an unfinished restore", err)
}

func (f *folder) promoteDraft() error {
	for _, name := range []string{dataName, stampName} {
		if err := os.Rename(filepath.Join(f.path(draftName), name), f.path(name)); err != nil {
			return err
		}
		if err := f.root.Sync(); err != nil {
			return err
		}
	}
	return errors.Join(os.Remove(f.path(draftName)), f.syncParent())
}
