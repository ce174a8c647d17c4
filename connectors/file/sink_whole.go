package file

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	rolloverOption  = "rollover_interval"
	defaultRollover = "30 seconds"
)

// wholeSink writes files that are of no use until they are finished, such as Parquet's, exactly once.
//
// A file ends at each commit, and commits fall differently in a replay, so the bytes cannot be written again as the
// sink of text does. Instead a file is drafted under a hidden name, and then sealed: the ledger is told how far into
// the changes it reaches. That is its commit. Only then is it renamed, by Open if a crash came between. A replay drops
// the rows up to the last seal, whether or not the files are still there.
type wholeSink struct {
	table    *encode.Table
	writer   format.FileWriter
	series   series
	maxSize  int64
	patience time.Duration

	// sealed is the last file, and at is the last row that Write has been given.
	sealed seal
	at     place
	// draft is nil between files.
	draft *draft
}

// place is the point in a sink's rows that follows some of an epoch's.
type place struct {
	Epoch uint64 `json:"epoch"`
	Rows  int64  `json:"rows"`
}

// seal says where a finished file ends. File is 0 before the first.
type seal struct {
	File int `json:"file"`
	place
}

// draft is a file being written.
type draft struct {
	number int
	file   *os.File
	buffer *bufio.Writer
	length int64
}

// Write implements io.Writer.
func (d *draft) Write(data []byte) (int, error) {
	d.length += int64(len(data))
	return d.buffer.Write(data)
}

func newWholeSink(config connectors.SinkConfig, encoding *format.Encoding, maxSize int64) (connectors.Sink, error) {
	s := &wholeSink{series: newSeries(config, encoding.Extension), maxSize: maxSize}
	var err error
	if s.patience, err = parseRollover(cmp.Or(config.Options[rolloverOption], defaultRollover)); err != nil {
		return nil, err
	}
	if s.table, err = encode.NewTable(config); err != nil {
		return nil, err
	}
	s.writer, err = encoding.NewFileWriter(
		format.WriterConfig{Options: config.Format.Options, Columns: s.table.Columns, Zone: config.Zone})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func parseRollover(text string) (time.Duration, error) {
	const maxDays = 28
	v, err := types.ParseInterval(text, types.IntervalKind.Type())
	micros := float64(v.Days)*types.MicrosPerDay + float64(v.Micros)
	if err != nil || v.Months != 0 || micros < 0 || micros > maxDays*types.MicrosPerDay {
		return 0, connectors.InvalidOption(rolloverOption, text, "Give an interval of up to 28 days, such as '5 minutes'.")
	}
	return time.Duration(micros) * time.Microsecond, nil
}

// Patience implements connectors.Patient.
func (s *wholeSink) Patience() time.Duration { return s.patience }

// Open implements connectors.Sink.
func (s *wholeSink) Open(_ context.Context, state []byte) error {
	s.sealed, s.at = seal{}, place{}
	if err := s.series.resume(state, &s.sealed); err != nil {
		return err
	}
	last, err := s.series.lastSeal()
	if err != nil || last.File <= s.sealed.File {
		return sinkError(err)
	}
	s.sealed = last
	if _, err := os.Stat(s.series.draftPath(last.File)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return sinkError(s.series.publish(last))
}

// Recorded implements connectors.Recording.
func (s *wholeSink) Recorded() uint64 { return s.sealed.Epoch }

// Write implements connectors.Sink.
func (s *wholeSink) Write(epoch uint64, changes *batch.Batch) error {
	if epoch < s.sealed.Epoch {
		return nil
	}
	if epoch != s.at.Epoch {
		s.at = place{Epoch: epoch}
	}
	rows, done := s.table.Rows(changes), 0
	if epoch == s.sealed.Epoch {
		done = int(min(max(s.sealed.Rows-s.at.Rows, 0), int64(rows.Len())))
		s.at.Rows += int64(done)
	}
	for done < rows.Len() {
		n, err := s.writeSome(rows, done)
		if err != nil {
			return sinkError(err)
		}
		done += n
	}
	return nil
}

// writeSome writes about as many rows as the current file has room for, and finishes it if it is then full.
func (s *wholeSink) writeSome(rows *batch.Batch, from int) (n int, err error) {
	if s.draft == nil {
		if err := s.begin(); err != nil {
			return 0, err
		}
	}
	rowSize := int64(rows.Bytes()/rows.Len() + 1)
	n = int(min(max(s.room()/rowSize, 1), int64(rows.Len()-from)))
	if err := s.writer.Write(rows.Keep(batch.AllRows(rows.Len())[from : from+n])); err != nil {
		return 0, err
	}
	if s.at.Rows += int64(n); s.room() < rowSize {
		return n, s.finish()
	}
	return n, nil
}

func (s *wholeSink) room() int64 { return s.maxSize - s.draft.length - buffered(s.writer) }

// buffered returns how much a writer has yet to pass on.
func buffered(writer format.FileWriter) int64 {
	if w, ok := writer.(interface{ Buffered() int }); ok {
		return int64(w.Buffered())
	}
	return 0
}

func (s *wholeSink) begin() error {
	number, err := s.series.next(s.sealed.File)
	if err != nil {
		return err
	}
	file, err := os.Create(s.series.draftPath(number))
	if err != nil {
		return err
	}
	s.draft = &draft{number: number, file: file, buffer: bufio.NewWriterSize(file, sinkBufferSize)}
	return s.writer.Begin(s.draft)
}

func (s *wholeSink) finish() error {
	d := s.draft
	if err := s.writer.End(); err != nil {
		return err
	}
	if err := errors.Join(d.buffer.Flush(), d.file.Sync(), objects.SyncFolder(s.series.folder)); err != nil {
		return err
	}
	// A sealed file that is missing is taken for one that has been consumed.
	if info, err := os.Stat(d.file.Name()); err != nil || !isFile(d.file, info) {
		return pgerr.New(pgerr.UndefinedFile, "file %q was removed while the sink was still writing it", d.file.Name())
	}
	// From here Close must leave the draft alone, because a seal that fails may have been recorded nonetheless.
	s.draft, s.sealed = nil, seal{d.number, s.at}
	if err := d.file.Close(); err != nil {
		return err
	}
	return s.series.publish(s.sealed)
}

// Commit implements connectors.Sink.
func (s *wholeSink) Commit() ([]byte, error) {
	if s.draft != nil {
		if err := s.finish(); err != nil {
			return nil, sinkError(err)
		}
	}
	return json.Marshal(s.sealed)
}

// Close implements connectors.Sink.
func (s *wholeSink) Close() error {
	d := s.draft
	if s.draft = nil; d == nil {
		return nil
	}
	return sinkError(errors.Join(d.file.Close(), os.Remove(d.file.Name())))
}
