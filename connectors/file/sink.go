package file

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var sinkOptions = []connectors.Option{
	{Name: "path", Required: true, Path: true, Fixed: true, Doc: "The folder to write files into."},
	{Name: "max_file_size", Default: "128MB", Fixed: true,
		Doc: "The size at which a file is finished and the next begun."},
	{Name: rolloverOption, Doc: "Where files appear whole, how long changes are gathered into one."},
	{Name: partitionOption, Fixed: true, Doc: "The columns whose values name the folders of rows."},
	{Name: maxOpenOption, Doc: "How many partitions may have an unfinished file at once."},
}

// sinkBufferSize is how many bytes of records are gathered for one write.
const sinkBufferSize = 256 << 10

// sink writes records to a series of numbered files, exactly once.
//
// Its output is a function of its input alone: the encoder is pure, and a file ends with the record that
// takes it to maxSize. Replay from an old state therefore puts the same bytes at the same offsets.
// Truncating to the recorded length would be simpler, but a follower would see records vanish and return.
type sink struct {
	encoder *encode.Encoder
	series  series
	maxSize int64

	// end is where the next record goes. It counts the bytes that are still pending.
	end     sinkState
	pending []byte
	// file is nil before the first record, and while replay passes over a finished file.
	file *os.File
}

// sinkState is a place in a sink's output. File is 0 before the first record.
type sinkState struct {
	File   int   `json:"file"`
	Length int64 `json:"length"`
}

func newSink(config connectors.SinkConfig) (connectors.Sink, error) {
	size := config.Options["max_file_size"]
	maxSize, err := humanize.ParseBytes(size)
	if err != nil || maxSize == 0 || maxSize > math.MaxInt64 {
		return nil, connectors.InvalidOption("max_file_size", size, "Give a size such as '128MB' or '1GiB'.")
	}
	encoding, err := encodings.Find(config.Format.Encoding)
	if err != nil {
		return nil, err
	}
	location, err := objects.Locate(config.Options, "path")
	if err != nil {
		return nil, err
	}
	_, partitioned := config.Options[partitionOption]
	if limit, given := config.Options[maxOpenOption]; given && !partitioned {
		return nil, connectors.InvalidOption(maxOpenOption, limit, "It is for a sink with partition_by.")
	}
	if location != nil || partitioned {
		return newStagedSink(config, location, encoding, int64(maxSize))
	}
	if encoding.NewFileWriter != nil {
		return newWholeSink(config, encoding, int64(maxSize))
	}
	encoder, err := encode.New(config)
	if err != nil {
		return nil, err
	}
	if interval, ok := config.Options[rolloverOption]; ok {
		return nil, connectors.InvalidOption(rolloverOption, interval,
			"It is for Parquet, Avro, partitions and object stores. A file of text grows until it has max_file_size.")
	}
	return &sink{encoder: encoder, series: newSeries(config, encoder.Extension), maxSize: int64(maxSize)}, nil
}

// Open implements connectors.Sink.
func (s *sink) Open(_ context.Context, state []byte) error {
	s.end, s.pending = sinkState{}, s.pending[:0]
	if err := s.series.resume(state, &s.end); err != nil || s.needsFile() {
		return err
	}
	return sinkError(s.openFile())
}

// refuseFileName keeps a path that was meant as one file from becoming a folder.
func refuseFileName(path string) error {
	extensions := []string{".csv", ".json", ".jsonl", ".parquet", ".avro"}
	if !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	return pgerr.New(pgerr.InvalidParameterValue, "path %q names a file, but a sink writes to a folder", path).
		Hintf("Give a folder, such as 'out/', for the sink's numbered files. " +
			"For one file, redirect the output of millrace run --format csv or json.")
}

// Write implements connectors.Sink.
func (s *sink) Write(epoch uint64, changes *batch.Batch) error {
	return sinkError(s.encoder.Encode(epoch, changes, s.writeRecord))
}

// Push implements connectors.Streaming.
func (s *sink) Push() error { return sinkError(s.flush()) }

// Commit implements connectors.Sink.
func (s *sink) Commit() ([]byte, error) {
	if err := s.sync(); err != nil {
		return nil, sinkError(err)
	}
	return json.Marshal(s.end)
}

// Close implements connectors.Sink.
func (s *sink) Close() error {
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	return sinkError(file.Close())
}

func (s *sink) needsFile() bool { return s.end.File == 0 || s.end.Length >= s.maxSize }

func (s *sink) writeRecord(record []byte) error {
	if s.needsFile() {
		if err := s.roll(); err != nil {
			return err
		}
	}
	if s.gather(record); len(s.pending) >= sinkBufferSize {
		return s.flush()
	}
	return nil
}

func (s *sink) gather(data []byte) {
	s.pending = append(s.pending, data...)
	s.end.Length += int64(len(data))
}

// roll begins the next file. It makes this one durable first, so that any file with a successor is whole.
func (s *sink) roll() error {
	if err := errors.Join(s.sync(), s.Close()); err != nil {
		return err
	}
	next, err := s.series.next(s.end.File)
	if err != nil {
		return err
	}
	s.end = sinkState{File: next}
	if err := s.openFile(); err != nil {
		return err
	}
	s.gather(s.encoder.Header)
	return nil
}

// openFile opens the file that s.end is in, unless it was finished before a crash. Such a file needs
// nothing more, and if a consumer has taken it away it must not come back.
func (s *sink) openFile() error {
	finished, err := s.series.finished(s.end.File)
	if err != nil || finished {
		return err
	}
	if err := s.checkLength(); err != nil {
		return err
	}
	if s.file, err = os.OpenFile(s.series.path(s.end.File), os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	return objects.SyncFolder(s.series.folder)
}

// written returns how many bytes the current file has been given.
func (s *sink) written() int64 { return s.end.Length - int64(len(s.pending)) }

// checkLength fails if the current file has lost bytes, since writing on would leave a hole.
func (s *sink) checkLength() error {
	if s.file == nil && s.written() == 0 {
		return nil
	}
	path := s.series.path(s.end.File)
	var lost *pgerr.Error
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		lost = pgerr.New(pgerr.UndefinedFile, "file %q was removed while the sink was still writing it", path)
	case err != nil:
		return err
	case info.Size() < s.written():
		lost = pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"file %q has %d bytes, but the sink has written %d to it", path, info.Size(), s.written())
	case s.file != nil && !isFile(s.file, info):
		lost = pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"file %q was replaced while the sink was still writing it", path)
	default:
		return nil
	}
	return lost.Hintf("Put the file back, or drop the sink and create it again. Leave a sink's newest file alone.")
}

func isFile(file *os.File, info fs.FileInfo) bool {
	opened, err := file.Stat()
	return err == nil && os.SameFile(opened, info)
}

func (s *sink) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	if s.file != nil {
		if err := s.checkLength(); err != nil {
			return err
		}
	}
	if err := s.checkOverlap(); err != nil {
		return err
	}
	if s.file != nil {
		if _, err := s.file.WriteAt(s.pending, s.written()); err != nil {
			return err
		}
	}
	s.pending = s.pending[:0]
	return nil
}

func (s *sink) sync() error {
	if err := s.flush(); err != nil || s.file == nil {
		return err
	}
	return s.file.Sync()
}

// sinkError gives a failure of the file system its SQLSTATE.
func sinkError(err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err
	}
	code := pgerr.IOError
	switch {
	case errors.Is(err, fs.ErrPermission):
		code = pgerr.InsufficientPrivilege
	case errors.Is(err, syscall.ENOSPC):
		code = pgerr.DiskFull
	}
	return pgerr.New(code, "could not %s %q: %v", failure.Op, failure.Path, failure.Err)
}
