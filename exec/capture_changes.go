package exec

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/capture"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/storage"
)

// apply deals a captured table its part of a round, after which it stands at a place.
func (f *feed) apply(changes *capture.Changes, place connectors.Place) {
	offset, table := capture.Offset(place), f.clients[0]
	if bytes.Equal(offset, f.progress.Positions[capture.Split].Offset) {
		return
	}
	chunks, err := changes.Chunks(f.schema.Captured(), f.storedRow)
	if err == nil && changes.Truncates {
		err = f.truncate()
	}
	for i := 0; i < len(chunks) && err == nil; i++ {
		chunk := &connectors.Chunk{Records: chunks[i], Offset: offset, End: int64(place.Mark)}
		var delivery *source.Delivery
		if delivery, err = f.schema.Convert(capture.Split, chunk, f.flow.Clock); err == nil {
			f.accept(delivery)
		}
	}
	if err != nil {
		table.job.halt(err)
		f.flow.touch(table.job.tasks[0]) // so that the barrier finds it
	}
}

func (f *feed) storedRows() (storage.Reader, *job) {
	table := f.clients[0].job
	return f.flow.step.Base.Read(relation.Collection(table.object.ID, catalog.RowsSlot)), table
}

// truncate deletes every row that has been sealed.
func (f *feed) truncate() error {
	rows, table := f.storedRows()
	return relation.ScanAll(rows, table.object, func(b *batch.Batch) error {
		gone := &batch.Batch{Weights: slices.Clone(b.Weights)}
		gone.Columns = append(slices.Clip(b.Columns), batch.Of(true).Repeat(b.Len()))
		for i := 0; i < len(gone.Weights) && table.object.Keys == nil; i++ {
			gone.Weights[i] *= -1
		}
		for _, s := range f.clients[0].scans {
			f.flow.deal(s.inlet, gone.Pick(s.Columns))
		}
		return nil
	})
}

// storedRow is a capture.Stored.
func (f *feed) storedRow(keyed connectors.Row) (row connectors.Row, _ error) {
	rows, table := f.storedRows()
	// read lists the positions in the table of the columns that upstream fills.
	var read []int
	for position, c := range f.schema.Columns()[:len(table.object.Columns)] {
		if c.Generated == nil {
			read = append(read, position)
		}
	}
	var parts []*batch.Vector
	for _, position := range table.object.Layout.Key {
		t := table.object.Columns[position].Type
		part := batch.NewBuilder(t.Kind, 1)
		if codec.TextParser(t, table.env.Zone)(part, keyed[slices.Index(read, position)].Text) != nil {
			return nil, nil // Decoding will reject it.
		}
		parts = append(parts, part.Finish())
	}
	var key batch.Packed
	key.EncodeKeys(parts, nil, 1)
	value, found, err := rows.Get(key.At(0), len(key.At(0)))
	if !found {
		return nil, err
	}
	cursor := relation.NewCursor(table.object, read)
	cursor.Add(key.At(0), value)
	for i, column := range cursor.Rest().Columns {
		if row = append(row, connectors.Value{Null: column.IsNull(0)}); !row[i].Null {
			row[i].Text = string(codec.TextPrinter(table.object.Columns[read[i]].Type.Kind, table.env.Zone)(nil, column, 0))
		}
	}
	return row, nil
}
