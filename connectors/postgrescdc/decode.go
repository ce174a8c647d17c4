package postgrescdc

import (
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// decoder gathers the messages of pgoutput into transactions.
type decoder struct {
	tables []connectors.Captured
	shapes []shape
	// readers lists the tables that capture each relation, as the server last described that.
	readers       map[uint32][]reader
	inTransaction bool
	// commit is where the open transaction's commit record begins.
	commit connectors.Mark
	open   connectors.Transaction
}

// reader picks a captured table's columns out of a relation's tuples, unless misfit says why it cannot.
type reader struct {
	table  int
	places []int
	misfit string
}

func newDecoder(tables []connectors.Captured) *decoder {
	d := &decoder{tables: tables, readers: map[uint32][]reader{}}
	for _, t := range tables {
		d.shapes = append(d.shapes, shapeOf(t))
	}
	return d
}

// decode returns the transaction that a message completes, or nil.
func (d *decoder) decode(data []byte) (*connectors.Transaction, error) {
	message, err := pglogrepl.Parse(data)
	if err != nil {
		return nil, pgerr.New(pgerr.ProtocolViolation, "cannot read a message of logical replication: %v", err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		d.inTransaction, d.commit, d.open = true, connectors.Mark(m.FinalLSN), connectors.Transaction{}
	case *pglogrepl.RelationMessage:
		d.describe(m)
	case *pglogrepl.InsertMessage:
		d.change(m.RelationID, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		d.change(m.RelationID, m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		d.change(m.RelationID, m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		for _, relation := range m.RelationIDs {
			d.change(relation, nil, nil)
		}
	case *pglogrepl.CommitMessage:
		d.inTransaction, d.open.End = false, connectors.Mark(m.TransactionEndLSN)
		return &d.open, nil
	}
	return nil, nil
}

func (d *decoder) describe(m *pglogrepl.RelationMessage) {
	d.readers[m.RelationID] = nil
	for i, s := range d.shapes {
		if s.OID == m.RelationID {
			r := reader{table: i}
			r.places, r.misfit = placesIn(m, s, d.tables[i])
			d.readers[s.OID] = append(d.readers[s.OID], r)
		}
	}
}

func placesIn(m *pglogrepl.RelationMessage, s shape, t connectors.Captured) (places []int, misfit string) {
	for _, was := range s.Columns {
		i := slices.IndexFunc(m.Columns, func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == was.Name })
		switch {
		case i < 0:
			return nil, lacks(was.Name)
		case m.Columns[i].DataType != was.Type || m.Columns[i].TypeModifier != was.Typmod:
			return nil, retyped(was.Name)
		}
		places = append(places, i)
	}
	var key []string
	for _, c := range m.Columns {
		if c.Flags&1 != 0 {
			key = append(key, c.Name)
		}
	}
	if m.ReplicaIdentity != 'f' && (t.Key == nil || !isKey(t, key)) {
		return nil, otherKey
	}
	return places, ""
}

func (d *decoder) change(relation uint32, before, after *pglogrepl.TupleData) {
	for _, r := range d.readers[relation] {
		switch {
		case d.commit < d.tables[r.table].Mark: // Its snapshot has this, perhaps under other columns.
		case r.misfit != "":
			if d.open.Stops == nil {
				d.open.Stops = map[int]string{}
			}
			d.open.Stops[r.table] = r.misfit
		default:
			change := connectors.Change{Table: r.table, Old: r.read(before), New: r.read(after)}
			for i, value := range change.New {
				// A value that is kept apart from its row is never NULL, so that stands for one that is not in the key.
				if value.Unchanged && change.Old != nil && !change.Old[i].Null {
					change.New[i] = change.Old[i]
				}
			}
			d.open.Changes = append(d.open.Changes, change)
		}
	}
}

func (r reader) read(tuple *pglogrepl.TupleData) connectors.Row {
	if tuple == nil {
		return nil
	}
	row := make(connectors.Row, len(r.places))
	for i, place := range r.places {
		c := tuple.Columns[place]
		row[i] = connectors.Value{
			Text: string(c.Data), Null: c.DataType == pglogrepl.TupleDataTypeNull,
			Unchanged: c.DataType == pglogrepl.TupleDataTypeToast,
		}
	}
	return row
}
