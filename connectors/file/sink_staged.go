package file

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	maxOpenOption  = "max_open_partitions"
	defaultMaxOpen = "32"
	// maxHeldBytes is how much is sorted into partitions before any is written, so that files are not tiny when there
	// are more partitions than may be open.
	maxHeldBytes = 32 << 20
	// vectorBytes is about what a column of a batch costs besides its values.
	vectorBytes = 160
	// sealFiles is how many finished files are sealed without waiting for a commit. It keeps the ledger small.
	sealFiles = 256
)

// stagedSink writes whole files exactly once, to an object store or in partitions.
//
// It is wholeSink for many files at a time: all are staged, the ledger is told of them and of how far into the changes
// they reach, which is their commit, and then they are published. A store cannot append to a ledger that several sinks
// share, so each has its own, and file names hold a mark of its identity.
type stagedSink struct {
	// path is as it was given, and folder the same within the destination, with a slash after it unless it is empty.
	path, folder string
	reach        func(context.Context) (objects.Destination, error)
	tallies      bool
	partitions   *partitioner
	patience     time.Duration
	drafts       drafts
	// abandonTimeout is how long Close tries to remove drafts. Those that stay are removed when the sink next writes.
	abandonTimeout time.Duration

	ctx context.Context
	// at is the last row that Write has been given.
	at place
	// held has the rows that wait for each partition's file.
	held      map[string][]piece
	heldBytes int
}

// piece is some of an epoch's changes.
type piece struct {
	epoch   uint64
	changes *batch.Batch
}

func newStagedSink(
	config connectors.SinkConfig, location *objects.Location, encoding *format.Encoding, maxSize int64,
) (connectors.Sink, error) {
	s := &stagedSink{path: config.Options["path"], abandonTimeout: 2 * time.Second}
	s.locate(location)
	if location != nil && location.Immutable && maxSize > objects.MaxSize {
		return nil, connectors.InvalidOption("max_file_size", config.Options["max_file_size"], "On S3 the most is '64GiB'.")
	}
	var err error
	if s.patience, err = parseRollover(cmp.Or(config.Options[rolloverOption], defaultRollover)); err != nil {
		return nil, err
	}
	if s.partitions, err = newPartitioner(config); err != nil {
		return nil, err
	}
	text := cmp.Or(config.Options[maxOpenOption], defaultMaxOpen)
	maxOpen, err := strconv.Atoi(text)
	if err != nil || maxOpen < 1 || maxOpen > 1000 {
		return nil, connectors.InvalidOption(maxOpenOption, text, "Give a number from 1 to 1000.")
	}
	stem := fmt.Sprintf("%s-%012x", stemOf(config.Name), xxh3.HashString(config.Identity)>>16)
	s.drafts = drafts{stem: stem, maxSize: maxSize, maxOpen: maxOpen}
	if err := s.drafts.chooseEncoding(config, encoding); err != nil {
		return nil, err
	}
	return s, nil
}

// Patience implements connectors.Patient.
func (s *stagedSink) Patience() time.Duration { return s.patience }

// Recorded implements connectors.Recording.
func (s *stagedSink) Recorded() uint64 { return max(s.drafts.sealed.Epoch, s.drafts.sealed.Reached) }

// Shortfall implements connectors.Audited.
func (s *stagedSink) Shortfall() (string, error) {
	return s.drafts.ledger.shortfall(s.drafts.sealed.seal), nil
}

// locate takes nil for the server's disks.
func (s *stagedSink) locate(location *objects.Location) {
	if location == nil {
		s.folder = strings.TrimSuffix(s.path, "/") + "/"
		s.reach = func(context.Context) (objects.Destination, error) { return objects.Disk(), nil }
		return
	}
	s.folder, s.tallies = objects.Join(location.Path, ""), location.Immutable
	s.reach = func(ctx context.Context) (objects.Destination, error) { return location.Open(ctx) }
}

// Open implements connectors.Sink. It leaves drafts alone, which may be those of a later copy of the data folder.
func (s *stagedSink) Open(ctx context.Context, state []byte) error {
	var sealed mark
	if state == nil {
		if err := refuseFileName(s.path); err != nil {
			return err
		}
	} else if err := json.Unmarshal(state, &sealed); err != nil {
		return pgerr.New(pgerr.DataCorrupted, "could not read the state of a file sink: %v", err)
	}
	to, err := s.reach(ctx)
	if err != nil {
		return err
	}
	l := &ledger{to: to, folder: s.folder, name: "." + s.drafts.stem + ".ledger"}
	if s.tallies {
		l.tally = &tally{to: to, path: s.folder + "." + s.drafts.stem + ".tally"}
	}
	if err = l.resume(sealed.seal); err == nil && state == nil {
		err = probe(to, s.folder+s.drafts.stem+".probe")
	}
	if err != nil {
		to.Close()
		return sinkError(err)
	}
	if l.page.Sealed.File >= sealed.File {
		sealed = l.page.Sealed
	}
	s.ctx, s.at, s.held, s.heldBytes = ctx, place{}, map[string][]piece{}, 0
	s.drafts.reset(l, sealed)
	return nil
}

// probe proves that drafts can be made and removed.
func probe(to objects.Destination, path string) error {
	draft, err := to.Draft(path)
	if err != nil {
		return err
	}
	_, err = draft.Stage()
	return cmp.Or(err, to.Abandon(path))
}

// Write implements connectors.Sink. It seals only between batches, so a replay never parts the changes to one key.
func (s *stagedSink) Write(epoch uint64, changes *batch.Batch) error {
	if changes = s.unsealed(epoch, changes); changes == nil {
		return nil
	}
	var err error
	if s.partitions == nil {
		err = s.drafts.write("", piece{epoch, changes})
	} else if s.hold(epoch, changes); s.heldBytes > maxHeldBytes {
		err = s.release()
	}
	if err == nil && len(s.drafts.staged) >= sealFiles {
		err = s.seal()
	}
	return sinkError(err)
}

// unsealed counts changes, and returns those that the destination lacks, or nil.
func (s *stagedSink) unsealed(epoch uint64, changes *batch.Batch) *batch.Batch {
	sealed := s.drafts.sealed
	if epoch != s.at.Epoch {
		s.at = place{Epoch: epoch}
	}
	done := int64(0)
	if epoch == sealed.Epoch {
		done = max(sealed.Rows-s.at.Rows, 0)
	}
	if s.at.Rows += int64(changes.Len()); epoch < sealed.Epoch || done >= int64(changes.Len()) {
		return nil
	}
	return changes.Keep(batch.AllRows(changes.Len())[done:])
}

func (s *stagedSink) hold(epoch uint64, changes *batch.Batch) {
	s.partitions.divide(changes, func(folder string, rows *batch.Batch) {
		s.held[folder] = append(s.held[folder], piece{epoch, rows})
		s.heldBytes += rows.Bytes() + vectorBytes*(len(rows.Columns)+1)
	})
}

// release writes what is held. Partitions that have a file go first, before they can lose it to others.
func (s *stagedSink) release() error {
	var open, others []string
	for _, folder := range slices.Sorted(maps.Keys(s.held)) {
		if s.drafts.find(folder) >= 0 {
			open = append(open, folder)
		} else {
			others = append(others, folder)
		}
	}
	for _, folder := range append(open, others...) {
		for _, p := range s.held[folder] {
			if err := s.drafts.write(folder, p); err != nil {
				return err
			}
		}
		delete(s.held, folder)
	}
	s.heldBytes = 0
	return nil
}

func (s *stagedSink) seal() error {
	if err := s.release(); err != nil {
		return err
	}
	return s.drafts.seal(s.at)
}

// Commit implements connectors.Sink.
func (s *stagedSink) Commit() ([]byte, error) {
	if err := s.seal(); err != nil {
		return nil, sinkError(err)
	}
	return json.Marshal(s.drafts.sealed)
}

// Close implements connectors.Sink.
func (s *stagedSink) Close() error {
	l, begun := s.drafts.ledger, s.drafts.begun
	s.drafts.reset(nil, s.drafts.sealed)
	if s.held = nil; l == nil {
		return nil
	}
	if l.to.Close(); len(begun) == 0 {
		return nil
	}
	// The sink's own context has ended if it is being dropped.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), s.abandonTimeout)
	defer cancel()
	to, err := s.reach(ctx)
	if err != nil {
		return err
	}
	defer to.Close()
	l.to = to
	return sinkError(l.withdraw(begun))
}
