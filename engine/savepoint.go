package engine

import (
	"slices"

	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// savepoint is what ROLLBACK TO puts back.
type savepoint struct {
	txn.Savepoint
	name string
	// era is the session's, from when the savepoint was made.
	era                   Era
	settings, ifCommitted *settings.Values
	readOnly              bool
}

// Era counts the savepoints that a session has made, so that a cursor or portal can tell which came before it.
type Era uint64

// Era returns the present one.
func (s *Session) Era() Era { return s.era }

// Protects reports whether what was opened in an era is older than the innermost savepoint, and so outlasts both an
// error and a rollback to that.
func (s *Session) Protects(opened Era) bool {
	sp := s.block.innermost()
	return sp != nil && opened < sp.era
}

func (b *block) innermost() *savepoint {
	if b == nil || len(b.savepoints) == 0 {
		return nil
	}
	return &b.savepoints[len(b.savepoints)-1]
}

func outsideBlock(command string) *pgerr.Error {
	return pgerr.New(pgerr.NoActiveTransaction, "%s can only be used in transaction blocks", command)
}

func (s *Session) save(name string) error {
	b := s.block
	if !b.explicit {
		return outsideBlock("SAVEPOINT")
	}
	s.era++
	b.savepoints = append(b.savepoints, savepoint{b.Save(), name, s.era, s.settings, b.ifCommitted, b.readOnly})
	return nil
}

// savepointNamed returns the place of the newest savepoint with a name.
func (b *block) savepointNamed(name, command string) (int, error) {
	if !b.explicit {
		return 0, outsideBlock(command)
	}
	for i, sp := range slices.Backward(b.savepoints) {
		if sp.name == name {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerr.InvalidSavepoint, "savepoint %q does not exist", name)
}

func (b *block) release(name string) error {
	i, err := b.savepointNamed(name, "RELEASE SAVEPOINT")
	if err != nil {
		return err
	}
	b.readOnly = b.savepoints[i].readOnly
	b.savepoints = slices.Delete(b.savepoints, i, len(b.savepoints))
	return nil
}

func (s *Session) rollbackTo(name string) error {
	b := s.block
	i, err := b.savepointNamed(name, "ROLLBACK TO SAVEPOINT")
	if err != nil {
		return err
	}
	b.savepoints, b.failed = slices.Delete(b.savepoints, i+1, len(b.savepoints)), false
	s.restore(b.innermost())
	return nil
}

// restore goes back to the innermost savepoint.
func (s *Session) restore(sp *savepoint) {
	b := s.block
	b.Restore(sp.Savepoint)
	s.settings, b.ifCommitted, b.readOnly = sp.settings, sp.ifCommitted, sp.readOnly
	s.closeCursors(func(c *cursor) bool { return !s.Protects(c.era) })
}
