package file

import (
	"errors"
	"slices"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// mirror is a pass over a source in snapshot mode. Its splits are paths. Each edition of a file that comes to rest is
// read whole as a new version, and is checked after every chunk to be that edition still. A reading is never resumed:
// one that a restart interrupts is given up for a later version.
type mirror struct {
	// reader cuts the files into chunks. It takes no census and has no splits of its own.
	reader *scanner
	// exports is nil until the first poll.
	exports map[string]*export
	// latest is the greatest version of any export.
	latest int64
	// unrest is when the earliest change was seen whose file is still coming to rest, and zero if there is none.
	unrest time.Time
}

// export is a path that has, or had, a file.
type export struct {
	receipt
	// file and found are what the path had at the last look, and since is when that began. found is zero for nothing.
	file  entry
	found edition
	since time.Time
	// unreachable says that the whole folder is missing, so nothing is known of the file.
	unreachable bool
	// behind is when the export was first seen to differ from its receipt, and zero if it does not.
	behind time.Time
	// reading is nil unless a version is being read.
	reading *split
	// gaveUsable and gaveFaults say what has come of the reading, up to its first usable row.
	gaveUsable, gaveFaults bool
}

func checkSnapshotFields(fields []connectors.Field) error {
	if slices.ContainsFunc(fields, func(f connectors.Field) bool { return f.Include == connectors.IncludeExport }) {
		return nil
	}
	return pgerr.Unsupported("mode = 'snapshot' for a source").
		Hintf("A source only ever adds rows. Use CREATE TABLE with the same options.")
}

func (m *mirror) Poll() ([]string, error) {
	if err := m.start(); err != nil {
		return nil, err
	}
	m.reader.polled = time.Now()
	listed, err := m.reader.files.list()
	if err != nil {
		return nil, err
	}
	present := make(map[string]bool, len(listed))
	for _, e := range listed {
		if present[e.path] = true; m.exports[e.path] == nil {
			m.exports[e.path] = &export{}
		}
	}
	m.unrest = time.Time{}
	for path, x := range m.exports {
		if !present[path] {
			m.note(x, entry{}, edition{}, !m.reader.files.folderExists(path))
		} else if err := m.look(path, x); err != nil {
			return nil, err
		}
		if m.holdsOthers(x) && (m.unrest.IsZero() || x.behind.Before(m.unrest)) {
			m.unrest = x.behind
		}
	}
	var ready []string
	for path, x := range m.exports {
		if m.isDue(x) {
			ready = append(ready, path)
		}
	}
	return ready, nil
}

func (m *mirror) start() error {
	switch scope := m.reader.scope; {
	case m.exports != nil:
		return nil
	case scope.Until != nil:
		return pgerr.Unsupported("reading earlier snapshots of files")
	case scope.Once:
		if err := m.reader.files.check(); err != nil {
			return err
		}
	}
	exports := map[string]*export{}
	for path, stored := range m.reader.scope.From {
		r, err := parseReceipt(stored)
		if err != nil {
			return err
		}
		r.Settled = r.Settled && r.Options == m.reader.formatHash
		exports[path], m.latest = &export{receipt: r}, max(m.latest, r.Version)
	}
	m.exports = exports
	return nil
}

func (m *mirror) look(path string, x *export) error {
	file, found, err := m.reader.files.edition(path)
	if err == nil {
		m.note(x, file, found, found == edition{} && !m.reader.files.folderExists(path))
	}
	return err
}

// note takes in what a path has now, and gives up the reading of anything else.
func (m *mirror) note(x *export, file entry, found edition, unreachable bool) {
	now := time.Now()
	if x.since.IsZero() || found != x.found || unreachable != x.unreachable {
		m.giveUp(x)
		// The file system's clock may not be ours, so it is believed only for what we could not watch.
		watched, changed := !x.since.IsZero(), time.Unix(0, found.Changed)
		if x.since = now; !watched && found != (edition{}) && changed.Before(now) {
			x.since = changed
		}
		x.file, x.found, x.unreachable = file, found, unreachable
	}
	if x.isCurrent() || unreachable {
		x.behind = time.Time{}
	} else if x.behind.IsZero() {
		x.behind = m.reader.polled
	}
}

func (m *mirror) giveUp(x *export) {
	if x.reading != nil {
		m.reader.endPass(x.reading)
	}
	x.reading = nil
}

func (x *export) isCurrent() bool { return x.Settled && x.Edition == x.found }

// isDue reports whether Next has something to do for an export.
func (m *mirror) isDue(x *export) bool {
	switch {
	case x.unreachable:
		return false
	case x.isCurrent():
		return x.found == edition{}
	case x.reading != nil:
		return !x.reading.withheld || m.reader.isStill(x.reading)
	}
	return m.isAtRest(x) && (m.unrest.IsZero() || m.unrest.Sub(x.behind) > m.reader.restFor)
}

func (m *mirror) isAtRest(x *export) bool {
	rest := m.reader.restFor
	if x.found.Size == 0 {
		rest = m.reader.graceFor
	}
	return m.reader.scope.Once || m.reader.polled.Sub(x.since) >= rest
}

// holdsOthers reports whether an export is about to lose its rows, which may have moved to another path. Changes seen
// with its own wait for it, so that those rows are never there twice, but not for a file that keeps changing.
func (m *mirror) holdsOthers(x *export) bool {
	return x.Version != 0 && !x.behind.IsZero() && !m.isAtRest(x) &&
		m.reader.polled.Sub(x.behind) < 2*m.reader.graceFor
}

func (m *mirror) Next(path string) (chunk *connectors.Chunk, err error) {
	x := m.exports[path]
	err = m.reader.retryStale(func() (err error) {
		if m.isDue(x) {
			chunk, err = m.next(path, x)
		}
		return err
	})
	return chunk, err
}

// next fails with errStale if it has had to give up a reading.
func (m *mirror) next(path string, x *export) (*connectors.Chunk, error) {
	if x.isCurrent() {
		delete(m.exports, path)
		return &connectors.Chunk{}, nil
	}
	if x.reading == nil {
		m.begin(x)
	}
	f := x.reading
	records, err := m.read(f)
	if looked := m.look(path, x); err == nil {
		err = looked
	}
	if x.reading != f || err != nil {
		if m.giveUp(x); records != nil {
			records.Release()
		}
		if err == nil || errors.Is(err, errStale) {
			return nil, errStale
		}
		return nil, err
	}
	if records == nil && f.withheld {
		return nil, nil
	}
	return m.deliver(path, x, records), nil
}

// deliver makes a chunk of a reading's next records, or of its end if they are nil. A file whose every record is faulty
// is as good as rejected whole, so its version is not completed.
func (m *mirror) deliver(path string, x *export, records connectors.Records) *connectors.Chunk {
	f := x.reading
	if records == nil || f.rejected {
		m.giveUp(x)
		x.Edition, x.Settled, x.behind = x.found, true, time.Time{}
	}
	chunk := &connectors.Chunk{Offset: x.encode(), End: f.offset}
	switch {
	case records == nil && x.gaveFaults && !x.gaveUsable:
		return chunk
	case records == nil:
		records, chunk.Concludes = completion{path}, true
	case !x.gaveUsable:
		rows := records.Decode()
		x.gaveUsable, x.gaveFaults = hasUsableRow(rows), x.gaveFaults || len(rows.Broken)+len(rows.Bad) > 0
		records = decodedAlready{records, rows}
	}
	chunk.Records = &versioned{records, m.reader.provenanceOf(f), path, x.Version}
	return chunk
}

func hasUsableRow(rows connectors.Rows) bool {
	spoiled := make([]bool, rows.Len)
	for _, bad := range rows.Bad {
		spoiled[bad.Row] = true
	}
	return slices.Contains(spoiled, false)
}

// begin starts a version. The clock keeps it above those of a path that has been forgotten.
func (m *mirror) begin(x *export) {
	m.latest = max(m.latest+1, time.Now().UnixMicro())
	x.receipt = receipt{Version: m.latest, Options: m.reader.formatHash}
	f := &split{seen: x.file, since: x.since, atRest: true}
	f.firstPath, f.path, f.route, f.missing = x.file.path, x.file.path, m.reader.firstRoute(), x.found == edition{}
	x.reading, x.gaveUsable, x.gaveFaults = f, false, false
}

// read returns a file's next records, or nil if it has no more or they are withheld.
func (m *mirror) read(f *split) (connectors.Records, error) {
	for f.drained = f.drained && !f.withheld; f.hasUnread(); {
		if chunk, err := m.reader.read(f); chunk == nil {
			return nil, err
		} else if chunk.Records != nil {
			return chunk.Records, nil
		}
	}
	return nil, nil
}

// Status counts a file that has been read as finished, for it will not grow.
func (m *mirror) Status(path string) connectors.SplitStatus {
	status := connectors.SplitStatus{Name: path, Outlook: connectors.Obscured}
	switch x := m.exports[path]; {
	case x.isCurrent():
		status.Outlook = connectors.Finished
	case x.reading != nil:
		status.Unread = x.reading.unread()
	default:
		status.Unread = x.found.Size
	}
	return status
}

// Withholds loses patience with a file that is saved again and again without coming to rest.
func (m *mirror) Withholds(at time.Time) bool {
	patient := time.Since(at) < m.reader.patience
	for _, x := range m.exports {
		if !x.behind.IsZero() && !x.behind.After(at) && (patient || !x.since.After(at)) {
			return true
		}
	}
	return false
}

func (m *mirror) Close() { m.reader.Close() }
