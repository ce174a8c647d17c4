package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// ledger is a staged sink's record at its destination: one small object, replaced whole. Paths in it are within the
// sink's folder.
//
// A file is announced before its draft is begun, so that the drafts of a crash can be found without a search. The first
// announcement after an opening also fences off the run before: a seal of its that is still on the way then fails,
// and so cannot commit drafts that have been abandoned.
type ledger struct {
	to objects.Destination
	// folder ends with a slash unless it is empty.
	folder, name string
	version      string
	page         ledgerPage
	// orphans are the drafts of an earlier run.
	orphans []string
}

// ledgerPage is the stored form, as JSON.
type ledgerPage struct {
	// Revision makes each page differ from all before it.
	Revision int64 `json:"revision"`
	Sealed   seal  `json:"sealed"`
	// Staged lists the files of that seal, which may not all have been published, and Drafts those begun since.
	Staged []stagedFile `json:"staged,omitempty"`
	Drafts []string     `json:"drafts,omitempty"`
}

type stagedFile struct {
	Path   string `json:"path"`
	Ticket string `json:"ticket,omitempty"`
}

// resume reads the ledger, and publishes what a crash left of a seal that is later than the sink's state.
func (l *ledger) resume(state seal) error {
	data, version, err := l.to.Load(l.folder + l.name)
	if l.version = version; err != nil || version == "" {
		return err
	}
	if err := json.Unmarshal(data, &l.page); err != nil {
		return pgerr.New(pgerr.DataCorrupted, "could not read the sink's ledger %q: %v", l.name, err)
	}
	if l.orphans = l.page.Drafts; l.page.Sealed.File <= state.File {
		return nil
	}
	for _, f := range l.page.Staged {
		// A draft that is gone was published, though a consumer may have removed the file since.
		if err := l.to.Publish(l.folder+f.Path, f.Ticket); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// announce records the drafts since a seal, and then abandons any orphans.
func (l *ledger) announce(sealed seal, drafts []string) error {
	if err := l.write(ledgerPage{Sealed: sealed, Drafts: slices.Concat(l.orphans, drafts)}); err != nil {
		return err
	}
	for ; len(l.orphans) > 0; l.orphans = l.orphans[1:] {
		if err := l.to.Abandon(l.folder + l.orphans[0]); err != nil {
			return err
		}
	}
	return nil
}

// withdraw abandons drafts, unless the ledger has been written since, by a run that may have drafts of the same names.
func (l *ledger) withdraw(drafts []string) error {
	if _, version, err := l.to.Load(l.folder + l.name); err != nil || version != l.version {
		return err
	}
	for _, path := range drafts {
		if err := l.to.Abandon(l.folder + path); err != nil {
			return err
		}
	}
	return nil
}

// commit seals files and publishes them.
func (l *ledger) commit(end seal, files []stagedFile) error {
	if err := l.write(ledgerPage{Sealed: end, Staged: files}); err != nil {
		return err
	}
	for _, f := range files {
		err := l.to.Publish(l.folder+f.Path, f.Ticket)
		if errors.Is(err, fs.ErrNotExist) {
			return pgerr.New(pgerr.UndefinedFile, "the draft of %q was gone when the sink came to publish it", f.Path).
				Hintf("Check that the file exists. If it does not, something removed the draft, and its rows are missing.")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) write(page ledgerPage) error {
	page.Revision = l.page.Revision + 1
	data, err := json.Marshal(page)
	if err != nil {
		return err
	}
	version, err := l.to.Swap(l.folder+l.name, data, l.version)
	if errors.Is(err, objects.ErrChanged) {
		return pgerr.New(pgerr.ObjectInUse, "the sink's ledger %q has been changed by something else", l.name)
	} else if err != nil {
		return err
	}
	l.page, l.version = page, version
	return nil
}

// shortfall says what the ledger lacks of a sink's state.
func (l *ledger) shortfall(state seal) string {
	if l.page.Sealed.File >= state.File {
		return ""
	}
	return fmt.Sprintf("%q is missing or has no record of file number %d", l.name, state.File)
}
