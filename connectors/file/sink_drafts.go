package file

import (
	"bufio"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/batch"
)

// drafts is the files that a staged sink has written since its last seal. Their numbers run through all partitions.
type drafts struct {
	stem, extension string
	maxSize         int64
	maxOpen         int
	// There is text, or else a table and a way to make its writers.
	text      *encode.Encoder
	table     *encode.Table
	newWriter func() (format.FileWriter, error)

	ledger *ledger
	sealed mark
	// beyond is what is left of sealed.Beyond to pass over.
	beyond map[string]int64
	// open has a file for some partitions, the one last written at the end. staged lists those that are finished.
	open   []*partFile
	staged []stagedFile
	// named lists the paths of both kinds, of which the ledger has been told the first few. begun lists those that the
	// destination may have a draft for.
	named     []string
	announced int
	begun     []string
	// spare holds the writers of finished files.
	spare []format.FileWriter
}

// partFile is an open file. The destination hears of it only when its buffer fills, so one announcement covers many.
type partFile struct {
	drafts       *drafts
	folder, path string
	// index is the file's place in drafts.named.
	index int
	// writer is nil for text.
	writer          format.FileWriter
	buffer          *bufio.Writer
	length, records int64
	draft           objects.Draft
}

func (d *drafts) chooseEncoding(config connectors.SinkConfig, encoding *format.Encoding) (err error) {
	if encoding.NewFileWriter == nil {
		if d.text, err = encode.New(config); err == nil {
			d.extension = d.text.Extension
		}
		return err
	}
	if d.table, err = encode.NewTable(config); err != nil {
		return err
	}
	d.extension, d.newWriter = encoding.Extension, func() (format.FileWriter, error) {
		return encoding.NewFileWriter(
			format.WriterConfig{Options: config.Format.Options, Columns: d.table.Columns, Zone: config.Zone})
	}
	_, err = d.newWriter()
	return err
}

func (d *drafts) reset(l *ledger, sealed mark) {
	d.beyond = maps.Clone(sealed.Beyond)
	d.ledger, d.sealed, d.open, d.staged, d.named, d.announced, d.begun = l, sealed, nil, nil, nil, 0, nil
}

func (d *drafts) write(folder string, p piece) error {
	if d.text == nil {
		return d.writeTable(folder, d.table.Rows(p.changes))
	}
	return d.text.Encode(p.epoch, p.changes, func(record []byte) error {
		if d.pass(folder, 1) == 1 {
			return nil
		}
		f, err := d.fileIn(folder)
		if err != nil {
			return err
		}
		f.records++
		if _, err := f.Write(record); err != nil || f.room() > 0 {
			return err
		}
		return d.finish(len(d.open) - 1)
	})
}

func (d *drafts) writeTable(folder string, rows *batch.Batch) error {
	for done := d.pass(folder, rows.Len()); done < rows.Len(); {
		f, err := d.fileIn(folder)
		if err != nil {
			return err
		}
		rowSize := int64(rows.Bytes()/rows.Len() + 1)
		n := int(min(max(f.room()/rowSize, 1), int64(rows.Len()-done)))
		f.records += int64(n)
		if err = f.writer.Write(rows.Keep(batch.AllRows(rows.Len())[done : done+n])); err == nil && f.room() < rowSize {
			err = d.finish(len(d.open) - 1)
		}
		if done += n; err != nil {
			return err
		}
	}
	return nil
}

// pass returns how many of a partition's next n records are in files already.
func (d *drafts) pass(folder string, n int) int {
	left := d.beyond[folder]
	if left > int64(n) {
		d.beyond[folder] -= int64(n)
		return n
	}
	delete(d.beyond, folder)
	return int(left)
}

// find returns where a partition's file is in open, or −1.
func (d *drafts) find(folder string) int {
	for i, f := range slices.Backward(d.open) {
		if f.folder == folder {
			return i
		}
	}
	return -1
}

// fileIn returns a partition's file, which it puts last in open. To make room it finishes the first.
func (d *drafts) fileIn(folder string) (*partFile, error) {
	if i := d.find(folder); i >= 0 {
		f := d.open[i]
		d.open = append(slices.Delete(d.open, i, i+1), f)
		return f, nil
	}
	if len(d.open) == d.maxOpen {
		if err := d.finish(0); err != nil {
			return nil, err
		}
	}
	path := fmt.Sprintf("%s%s-%06d%s", folder, d.stem, d.sealed.File+len(d.named)+1, d.extension)
	f := &partFile{drafts: d, folder: folder, path: path, index: len(d.named)}
	f.buffer = bufio.NewWriterSize(writerFunc(f.send), sinkBufferSize)
	d.open, d.named = append(d.open, f), append(d.named, path)
	return f, d.begin(f)
}

func (d *drafts) begin(f *partFile) (err error) {
	if d.text != nil {
		_, err = f.Write(d.text.Header)
		return err
	}
	if n := len(d.spare); n > 0 {
		f.writer, d.spare = d.spare[n-1], d.spare[:n-1]
	} else if f.writer, err = d.newWriter(); err != nil {
		return err
	}
	return f.writer.Begin(f)
}

// finish stages one of the open files.
func (d *drafts) finish(i int) error {
	f := d.open[i]
	if f.writer != nil {
		if err := f.writer.End(); err != nil {
			return err
		}
		d.spare = append(d.spare, f.writer)
	}
	// No file is empty, so this begins its draft.
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	ticket, err := f.draft.Stage()
	d.open, d.staged = slices.Delete(d.open, i, i+1), append(d.staged, stagedFile{f.path, f.records, ticket})
	return err
}

// seal commits all files, which hold the changes up to a place.
func (d *drafts) seal(at place) error {
	for len(d.open) > 0 {
		if err := d.finish(0); err != nil {
			return err
		}
	}
	if len(d.staged) == 0 && maps.Equal(d.beyond, d.sealed.Beyond) {
		return nil
	}
	// From here Close must leave the drafts alone, because a seal that fails may have been recorded nonetheless.
	before, staged := d.sealed, d.staged
	d.reset(d.ledger, mark{seal{before.File + len(d.named), at}, d.beyond, before.Reached})
	return d.ledger.commit(before, d.sealed, staged)
}

// Write implements io.Writer.
func (f *partFile) Write(data []byte) (int, error) {
	f.length += int64(len(data))
	return f.buffer.Write(data)
}

func (f *partFile) room() int64 { return f.drafts.maxSize - f.length - buffered(f.writer) }

// send passes bytes on to the destination.
func (f *partFile) send(data []byte) (_ int, err error) {
	d := f.drafts
	if f.index >= d.announced {
		if err := d.ledger.announce(d.sealed, d.named); err != nil {
			return 0, err
		}
		d.announced = len(d.named)
	}
	if f.draft == nil {
		d.begun = append(d.begun, f.path)
		if f.draft, err = d.ledger.to.Draft(d.ledger.folder + f.path); err != nil {
			return 0, err
		}
	}
	return f.draft.Write(data)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }
