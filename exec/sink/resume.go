package sink

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// resume opens the destination, unless it would skip changes that it never had. It would if a later copy of the data
// folder has written it, for this copy gives the same numbers to other epochs.
func (c *courier) resume(as *catalog.Connector, log storage.Reader) error {
	from := as.Start
	if c.identity == as.Identity {
		from = c.state
	}
	if err := c.destination.open(from); err != nil {
		return err
	}
	recording, ok := c.destination.Sink.(connectors.Recording)
	if !ok {
		return nil
	}
	recorded := recording.Recorded()
	if own, err := c.mayHaveWritten(recorded, log); own || err != nil {
		return err
	}
	if recorded != c.foreign {
		c.advance(progress{next: c.next, foreign: recorded, identity: as.Identity, state: from})
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
		"the sink's destination is ahead of the data folder: it has epoch %d, which was not sent from here", recorded).
		Detailf("The folder may have been restored from an older copy. To go on would skip changes.").
		Hintf("Drop the sink and create it again.")
}

// mayHaveWritten reports whether an epoch can have reached the destination from this data folder.
func (c *courier) mayHaveWritten(epoch uint64, log storage.Reader) (bool, error) {
	switch {
	case epoch == 0 || epoch < c.next:
		return true, nil
	case epoch > c.offered || epoch == c.foreign:
		return false, nil
	}
	entry, err := state.First(log, relation.EpochKey(epoch), relation.EpochKey(epoch))
	return entry != nil, err
}
