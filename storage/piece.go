package storage

import "github.com/millrace-db/millrace/storage/run"

// Piece is a sorted, compressed set of changes to one collection. It is immutable, and may be staged again after a
// Rollback.
type Piece struct {
	id  ID
	run *run.Run
	// floor is set instead of run in a piece that trims.
	floor []byte
}

// Trimming returns a piece that does what an entry of Changes.Trim does. Of several, the highest floor counts.
func Trimming(id ID, floor []byte) *Piece { return &Piece{id: id, floor: floor} }

// Bytes returns about how much memory a piece takes. A nil piece takes none.
func (p *Piece) Bytes() int {
	if p == nil || p.run == nil {
		return 0
	}
	return p.run.Bytes
}

// Writer builds a Piece from entries in strictly ascending key order, and panics at one that is not. It copies and
// compresses them as it goes, on the caller's goroutine.
type Writer struct {
	id      ID
	builder run.Builder
}

// NewWriter returns an empty writer for a collection.
func NewWriter(id ID) *Writer { return &Writer{id: id} }

// Put sets the value of a key, whose first group bytes are its group.
func (w *Writer) Put(key []byte, group int, value []byte) {
	w.builder.Add(&run.Entry{Key: key, Group: group, Value: value})
}

// Delete removes a key.
func (w *Writer) Delete(key []byte, group int) {
	w.builder.Add(&run.Entry{Key: key, Group: group, Tombstone: true})
}

// Bytes returns about how much memory the entries so far take. It is zero only if there are none.
func (w *Writer) Bytes() int { return w.builder.Bytes() }

// Finish returns the piece, or nil if it would be empty, and leaves the writer empty.
func (w *Writer) Finish() *Piece {
	if r := w.builder.Finish(); r != nil {
		return &Piece{id: w.id, run: r}
	}
	return nil
}

// Draft is one goroutine's uncommitted changes to a collection, made in any order. The last change of a key wins.
type Draft struct {
	buffer run.Buffer
	writer Writer
}

// NewDraft returns an empty draft for a collection.
func NewDraft(id ID) *Draft { return &Draft{writer: Writer{id: id}} }

// Put sets the value of a key, whose first group bytes are its group. It copies both.
func (d *Draft) Put(key []byte, group int, value []byte) {
	d.buffer.Add(&run.Entry{Key: key, Group: group, Value: value})
}

// Delete removes a key.
func (d *Draft) Delete(key []byte, group int) {
	d.buffer.Add(&run.Entry{Key: key, Group: group, Tombstone: true})
}

// Bytes returns about how much memory the draft takes. It is zero only if the draft is empty.
func (d *Draft) Bytes() int { return d.buffer.Bytes() }

// Read returns a reader of the draft as it is now over base, or over nothing if base is nil. Later changes to the
// draft, and Seal, do not affect the reader.
func (d *Draft) Read(base *Snapshot) Reader {
	var r Reader
	if base != nil {
		r = base.Read(d.writer.id)
	}
	r.draft = d.buffer.View()
	return r
}

// Seal returns the changes as a piece, or nil if there are none, and leaves the draft empty.
func (d *Draft) Seal() *Piece {
	d.buffer.Drain(&d.writer.builder)
	return d.writer.Finish()
}
