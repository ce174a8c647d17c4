package engine

import (
	"cmp"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/sequences"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/sequence"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var _ sequence.Session = sessionInfo{}

// sequence returns the sequence of the session's database that has an identifier.
func (n names) sequence(id catalog.ID) (*catalog.Object, error) {
	o := n.catalog.Object(id)
	if o != nil && o.Kind == catalog.Sequence && n.catalog.Object(o.Parent).Parent == n.database.ID {
		return o, nil
	}
	if class, ok := n.oids().Class(system.OID(id)); ok {
		return nil, pgerr.New(pgerr.WrongObjectType, "%q is not a sequence", class.Name())
	}
	return nil, pgerr.New(pgerr.UndefinedTable, "sequence with OID %d does not exist", int64(id))
}

// sequenceFor is sequence for a role that needs one of some privileges on it.
func (n names) sequenceFor(id catalog.ID, wanted catalog.Privileges) (*catalog.Object, error) {
	o, err := n.sequence(id)
	if err != nil {
		return nil, err
	}
	// An identity is part of its table, and is drawn by whoever may insert there.
	if table := n.catalog.Object(o.Sequencing.Table); table != nil && wanted == toDraw &&
		table.Columns[o.Sequencing.Column].Identity != "" && n.actor().Has(table, catalog.Insert|catalog.Update) {
		return o, nil
	}
	return o, n.actor().Need(o, wanted)
}

const toDraw = catalog.Usage | catalog.Update

// forgetSequences forgets what currval and lastval would give.
func (s *Session) forgetSequences() { s.engine.activity.Sequences.Forget(s.processID) }

func (s sessionInfo) SequenceNamed(name string) (int64, error) {
	o, err := bind.SequenceNamed(s.names, name)
	if err != nil {
		return 0, err
	}
	return int64(o.ID), nil
}

func (s sessionInfo) NextValue(id int64) (int64, error) {
	o, err := s.sequenceFor(catalog.ID(id), toDraw)
	if err = cmp.Or(err, s.mayWrite("nextval()")); err != nil {
		return 0, err
	}
	return s.engine.activity.Sequences.Next(s.ctx, s.processID, o)
}

func (s sessionInfo) SetValue(id, value int64, called bool) error {
	o, err := s.sequenceFor(catalog.ID(id), catalog.Update)
	if err = cmp.Or(err, s.mayWrite("setval()")); err != nil {
		return err
	}
	return s.engine.activity.Sequences.Set(s.ctx, s.processID, o, sequences.Position{Last: value, Called: called})
}

func (s sessionInfo) CurrentValue(id int64) (int64, error) {
	o, err := s.sequenceFor(catalog.ID(id), catalog.Usage|catalog.Select)
	if err != nil {
		return 0, err
	}
	if value, ok := s.engine.activity.Sequences.Current(s.processID, o.ID); ok {
		return value, nil
	}
	return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
		"currval of sequence %q is not yet defined in this session", o.Name)
}

func (s sessionInfo) LastValue() (int64, error) {
	if id := s.engine.activity.Sequences.Latest(s.processID); s.catalog.Object(id) != nil {
		return s.CurrentValue(int64(id))
	}
	return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
}

func (s sessionInfo) SerialSequence(relation, column string) (string, error) {
	name, err := parser.ParseRelation(relation)
	if err != nil {
		return "", err
	}
	table, schema, err := s.lookup(name)
	if err != nil {
		return "", err
	}
	position, ok := table.ColumnNamed(column)
	if !ok {
		return "", pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", column, table.Name)
	}
	for _, o := range s.catalog.OwnedSequences(table) {
		if o.Sequencing.Column == position {
			return parser.QuoteIdentifier(schema) + "." + parser.QuoteIdentifier(o.Name), nil
		}
	}
	return "", kernel.ErrNull
}
