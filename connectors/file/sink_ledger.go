package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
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
	tally   *tally
}

// ledgerPage is the stored form, as JSON.
type ledgerPage struct {
	// Revision makes each page differ from all before it.
	Revision int64 `json:"revision"`
	Sealed   mark  `json:"sealed"`
	// Before is the seal before, for as long as Staged is kept.
	Before mark `json:"before,omitzero"`
	// Staged lists the files of that seal, which may not all have been published, and Drafts those begun since.
	Staged []stagedFile `json:"staged,omitempty"`
	Drafts []string     `json:"drafts,omitempty"`
}

// mark says which of a sink's changes are in files.
type mark struct {
	seal
	// Beyond counts the records of some partitions that follow the seal and are in files too, and Reached is the last
	// epoch that they can be of. Both are left by a commit that could be published only in part.
	Beyond  map[string]int64 `json:"beyond,omitempty"`
	Reached uint64           `json:"reached,omitempty"`
}

type stagedFile struct {
	Path    string `json:"path"`
	Records int64  `json:"records"`
	Ticket  string `json:"ticket,omitempty"`
}

// resume reads the ledger, and publishes what a crash left of a seal that is later than the sink's state.
func (l *ledger) resume(state seal) error {
	data, version, err := l.to.Load(l.folder + l.name)
	if l.version = version; err != nil {
		return err
	}
	if err := json.Unmarshal(data, &l.page); err != nil && version != "" {
		return pgerr.New(pgerr.DataCorrupted, "could not read the sink's ledger %q: %v", l.name, err)
	}
	published, err := l.tally.load(l.page.Sealed.seal)
	if l.orphans = l.page.Drafts; err != nil || l.page.Sealed.File <= state.File {
		return err
	}
	for i := max(published, 0); i < len(l.page.Staged); i++ {
		switch err := l.publish(i); {
		case errors.Is(err, objects.ErrSpoiled):
			return l.retreat(l.page.Staged[:i], l.page.Staged[i:])
		case errors.Is(err, fs.ErrNotExist): // it was renamed, though a consumer may have removed it since
		case err != nil:
			return err
		}
	}
	return nil
}

// publish makes one of the staged files visible.
func (l *ledger) publish(i int) error {
	f := l.page.Staged[i]
	if err := l.to.Publish(l.folder+f.Path, f.Ticket); err != nil {
		return err
	}
	return l.tally.record(l.page.Sealed.seal, i+1)
}

// retreat takes back the last seal, but for the files that have been published. The sink's state is older than that
// seal, so it will be given the rest again. Files are published in order, and so hold the first records of a partition.
func (l *ledger) retreat(published, lost []stagedFile) error {
	back := l.page.Before
	back.File, back.Reached = l.page.Sealed.File, max(back.Reached, l.page.Sealed.Epoch)
	back.Beyond = maps.Collect(maps.All(back.Beyond))
	for _, f := range published {
		folder, _ := path.Split(f.Path)
		back.Beyond[folder] += f.Records
	}
	for _, f := range lost {
		l.orphans = append(l.orphans, f.Path)
	}
	return l.announce(back, nil)
}

// announce records the drafts since a seal, and then abandons any orphans.
func (l *ledger) announce(sealed mark, drafts []string) error {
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
	for _, draft := range drafts {
		if err := l.to.Abandon(l.folder + draft); err != nil {
			return err
		}
	}
	return nil
}

// commit seals files and publishes them.
func (l *ledger) commit(before, end mark, files []stagedFile) error {
	if err := l.write(ledgerPage{Sealed: end, Before: before, Staged: files}); err != nil {
		return err
	}
	for i, f := range files {
		switch err := l.publish(i); {
		case errors.Is(err, objects.ErrSpoiled):
			return pgerr.New(pgerr.IOError, "could not publish %q, which will be written again: %v", f.Path, err)
		case errors.Is(err, fs.ErrNotExist):
			return pgerr.New(pgerr.UndefinedFile, "the draft of %q was gone when the sink came to publish it", f.Path).
				Hintf("Check that the file exists. If it does not, something removed the draft, and its rows are missing.")
		case err != nil:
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
	if err != nil {
		return explainRival(l.name, err)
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
