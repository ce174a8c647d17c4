package exec

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/internal/fault"
)

// feed reads a source once for all the jobs that use it, decoding only the columns that they read. Its
// positions count only what has been dealt to them, so they commit with the state that it led to.
type feed struct {
	flow   *Dataflow
	object *catalog.Object
	schema *source.Schema
	// clients are the jobs that are being served, and joining those that are still catching up.
	clients []*client
	joining []*catchUp

	// reader is nil while no job needs it. It is started again whenever the columns change.
	reader   *source.Reader
	progress *source.Progress
	pace     pace
	// linked has the deliveries that wait for the last of those that they must commit with.
	linked []*source.Delivery
	// moves counts the changes to positions, and moved lists the splits that Seal must write.
	moves    uint64
	moved    map[string]bool
	rejected *rejects.Log
	// announced has the rejections that listeners have been given from tentative readings.
	announced *rejects.Set
	dirty     bool
	// rows counts all that have been dealt, and missed those that were no longer there for a job when it joined.
	rows   int64
	missed map[catalog.ID]int64

	// asked is the last token given to Sync, and answered the last that has been reached, or has failed.
	asked, answered uint64
	err             error
	// held, unless it is nil, is why nothing may be taken from the reader.
	held error

	// upstream is set for a captured table, and snapshotted once that has a place in the log.
	upstream    *upstream
	snapshotted bool
	// refusal is why its stream failed the last token, if it did. It may have recovered since, and not caught up.
	refusal error
}

// client is a job that reads a source.
type client struct {
	job   *job
	scans []*scan
	// built is the token after which the job has all that the source had when it joined.
	built uint64
	// schema is set while it has a reader of its own, which may have begun before a column was added.
	schema *source.Schema
}

func newFeed(d *Dataflow, o *catalog.Object) (_ *feed, err error) {
	defer fault.Contain("starting a source", &err)
	f := &feed{flow: d, object: o, moved: map[string]bool{}, announced: rejects.NewSet(o.ID)}
	env, err := EnvOf(o)
	if err != nil {
		return nil, err
	}
	f.schema = source.Open(o, env, d.resolver())
	f.progress = f.newProgress()
	if f.progress.Positions, err = StoredPositions(d.step.Base, o.ID); err != nil {
		return nil, err
	}
	if f.progress.Frontier, err = StoredFrontier(d.step.Base, o.ID); err != nil {
		return nil, err
	}
	if err := f.loadCounts(); err != nil {
		return nil, err
	}
	if f.rejected, err = rejects.OpenLog(d.step.Base, o.ID); err == nil && o.Connector.Captures {
		f.snapshotted = f.place().Mark != 0
		d.joinUpstream(f)
	}
	return f, err
}

func (f *feed) newProgress() *source.Progress { return f.schema.NewProgress(f.flow.Clock) }

func (d *Dataflow) feed(id catalog.ID) *feed {
	if i := slices.IndexFunc(d.feeds, func(f *feed) bool { return f.object.ID == id }); i >= 0 {
		return d.feeds[i]
	}
	return nil
}

// serve adds a job. A new one must first be given what the others have had.
func (f *feed) serve(c *client) {
	j := c.job
	if j.hidden && len(f.clients)+len(f.joining) == 0 {
		f.rewind()
	}
	if j.hidden && len(f.progress.Positions) > 0 {
		f.joining = append(f.joining, newCatchUp(f, c))
		return
	}
	if j.hidden {
		f.noteMissed(j.object.ID, f.rows)
	}
	f.admit(c)
}

// rewind forgets all that has been read, for a source that no job was using.
func (f *feed) rewind() {
	for split := range f.progress.Positions {
		f.moved[split] = true
	}
	f.rejected.Reset()
	f.progress, f.rows, f.dirty, f.err = f.newProgress(), 0, true, nil
}

func (f *feed) admit(c *client) {
	f.clients, c.schema = append(f.clients, c), nil
	f.stopReader()
	if c.job.hidden && (!f.isBounded() || f.flow.skipsSnapshot(c.job.object)) {
		c.built = f.sync()
	}
}

func (f *feed) dismiss(j *job) {
	f.clients = slices.DeleteFunc(f.clients, func(c *client) bool { return c.job == j })
	f.joining = slices.DeleteFunc(f.joining, func(c *catchUp) bool {
		if c.job == j {
			c.reader.Close()
		}
		return c.job == j
	})
	f.stopReader()
}

func (f *feed) hasServed(j *job) (bool, error) {
	if slices.ContainsFunc(f.joining, func(c *catchUp) bool { return c.job == j }) {
		return false, nil
	}
	// A job that also looks in the source is its client twice.
	for _, c := range slices.Backward(f.clients) {
		if c.job == j && c.built > 0 {
			return f.reached(c.built)
		}
	}
	return true, nil
}

// sync returns a token that is reached once all that the source has now has been dealt.
func (f *feed) sync() uint64 {
	if f.asked++; f.reader != nil && !f.isBounded() {
		f.reader.Sync(f.asked)
	}
	return f.asked
}

func (f *feed) reached(token uint64) (bool, error) {
	switch {
	case len(f.clients) == 0 || f.isPaused():
		return true, nil
	case f.answered >= token:
		return true, cmp.Or(f.err, f.refusal)
	case f.held != nil && !errors.Is(f.held, ErrHeldBriefly):
		return true, f.held
	}
	return false, nil
}

// columnsOf returns the columns that the clients read.
func columnsOf(clients []*client) (ordinals []int) {
	for _, c := range clients {
		for _, s := range c.scans {
			ordinals = append(ordinals, s.Columns...)
		}
	}
	return ordinals
}

func (f *feed) readerConfig(columns []int, from source.Positions) source.Config {
	config := f.schema.Config(columns, f.flow.Clock)
	config.From, config.Workers, config.Wake = maps.Clone(from), f.flow.Workers, f.flow.Wake
	return config
}

func (f *feed) startReader() {
	if f.reader != nil || len(f.clients) == 0 || f.isPaused() || f.isStreamed() ||
		f.isBounded() && f.asked == f.answered {
		return
	}
	f.reader, f.pace = source.Start(f.liveConfig()), newPace(f.asked > f.answered)
	if f.pace.behind {
		f.reader.Sync(f.asked)
	}
	f.noteFailure(nil)
}

func (f *feed) stopReader() {
	if f.reader != nil {
		f.reader.Close()
	}
	if f.upstream != nil {
		f.upstream.stop()
	}
	f.reader, f.linked, f.pace.behind = nil, nil, false
}

// isBounded reports whether the source is read only when Sync asks. A snapshot cannot wait for that.
func (f *feed) isBounded() bool { return f.flow.Bounded && f.upstream == nil }

// isWaiting reports whether the shared reader is waiting for a sink to catch up, or for a job to join it.
func (f *feed) isWaiting() bool {
	return f.held != nil || slices.ContainsFunc(f.joining, func(c *catchUp) bool { return c.last })
}

// pull deals the next delivery, and reports whether there was one.
func (f *feed) pull() bool {
	if f.startReader(); f.reader == nil || f.isWaiting() {
		return false
	}
	select {
	case delivery, open := <-f.reader.Deliveries():
		if open {
			f.gather(delivery)
		} else {
			f.stopReader()
		}
		return true
	default:
		return false
	}
}

// gather accepts linked deliveries all at once, which puts them in one step.
func (f *feed) gather(delivery *source.Delivery) {
	if delivery.Linked {
		f.linked = append(f.linked, delivery)
		return
	}
	for _, earlier := range f.linked {
		f.accept(earlier)
	}
	f.linked = nil
	if f.accept(delivery); f.upstream != nil && !f.snapshotted && f.place().Mark != 0 {
		f.snapshotted = true
		f.stopReader()
		f.flow.Wake()
	}
}

func (f *feed) accept(delivery *source.Delivery) {
	fault.Reach(fault.Feed, f.object.Name)
	f.advance(func() { f.progress.Accept(delivery) })
	for _, c := range f.clients {
		f.deal(delivery, c)
	}
	f.rows += rowsIn(delivery)
	f.count(rowsIn(delivery))
	for _, rejection := range delivery.Rejections {
		f.reject(rejection, f.isTentative())
	}
	if delivery.Split != "" {
		f.moved[delivery.Split], f.moves, f.dirty = true, f.moves+1, true
	}
	if delivery.Err != nil || delivery.Recovered {
		f.noteFailure(delivery.Err)
	}
	f.answered = max(f.answered, delivery.Synced)
	f.pace.note(delivery)
	f.flow.Activity.note(f.object.ID, func(s *SourceStatus) { s.Lag = delivery.Lag })
}

func (f *feed) count(rows int64) {
	f.flow.Activity.Meter(f.object.ID).Out.Add(rows)
	f.flow.Activity.Totals.Rows.Add(rows)
}

func rowsIn(delivery *source.Delivery) int64 {
	if delivery.Batch == nil {
		return 0
	}
	return int64(delivery.Batch.Len())
}

func (f *feed) noteMissed(job catalog.ID, rows int64) {
	if rows = max(rows, 0); rows != f.missed[job] {
		f.missed[job], f.dirty = rows, true
	}
}

func (f *feed) deal(delivery *source.Delivery, c *client) {
	schema := cmp.Or(c.schema, f.schema)
	for _, s := range c.scans {
		if rows := schema.Rows(delivery, s.Columns); rows != nil {
			f.flow.deal(s.inlet, rows)
			c.job.countBuilt(rows.Len())
		}
	}
}

func (f *feed) close() {
	if f.stopReader(); f.upstream != nil {
		f.flow.leaveUpstream(f)
	}
	for _, c := range f.joining {
		c.reader.Close()
	}
}
