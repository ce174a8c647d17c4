package sink

import (
	"errors"
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

const recreateHint = "Drop the sink and create it again: elsewhere to send all its rows, " +
	"or with snapshot = false to send only later changes."

// resume opens the destination, unless it would skip changes that it never had. It would if a later copy of the data
// folder has written it, for this copy gives the same numbers to other epochs.
func (c *courier) resume(as *catalog.Connector, log storage.Reader) error {
	if err := c.destination.open(c.stateOf(as)); err != nil {
		return err
	}
	c.replaying = true
	if err := c.refuseShortfall(); err != nil {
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
	return connectors.AheadError(fmt.Sprintf("it has epoch %d, which was not sent from here", recorded))
}

// mayHaveWritten reports whether an epoch can have reached the destination from this data folder.
func (c *courier) mayHaveWritten(epoch uint64, log storage.Reader) (bool, error) {
	switch {
	case epoch == 0 || epoch < c.next:
		return true, nil
	case epoch > c.offered:
		return false, nil
	}
	entry, err := state.First(log, relation.EpochKey(epoch), relation.EpochKey(epoch))
	return entry != nil, err
}

// endReplay is called once the open destination has been given again all that it can have had from here.
func (c *courier) endReplay() error {
	rewriting, ok := c.destination.Sink.(connectors.Rewriting)
	if !ok || !c.replaying {
		return nil
	}
	c.replaying = false
	return rewriting.CheckEnd()
}

// stopIfAhead passes on an error, and remembers one that finds a definition's destination ahead.
func (c *courier) stopIfAhead(as *catalog.Connector, err error) error {
	evidence, ok := errors.AsType[connectors.AheadError](err)
	if !ok {
		return err
	}
	origin := "the data folder"
	if c.restored != 0 {
		origin = fmt.Sprint("the backup of epoch ", c.restored)
	}
	stopped := c.progress
	stopped.identity, stopped.state = as.Identity, c.stateOf(as)
	stopped.ahead = fmt.Sprintf("the sink's destination is ahead of %s: %s", origin, evidence)
	c.advance(stopped)
	return c.aheadError()
}

func (c *courier) aheadError() error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s", c.ahead).
		Detailf("It was written from a later state than this folder has. To go on would skip or repeat changes.").
		Hintf(recreateHint)
}
