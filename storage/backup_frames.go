package storage

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// A backup is a line of text and then frames. docs/backup.md describes their contents.
//
//	frame = kind, 4 bytes of length, 8 of checksum, contents, 8 of checksum
//
// Each checksum is seeded with the one before it, so a frame cannot be lost, repeated or moved unnoticed. The length
// has its own, so that a damaged one is never allocated.
const (
	backupVersion = 1
	backupStamp   = "millrace backup format %d\n"

	epochFrame = 'E'
	blockFrame = 'B'
	runFrame   = 'R'
	endFrame   = 'Z'

	frameHeadBytes    = 1 + 4
	frameSumBytes     = 8
	backupBufferBytes = 256 << 10
)

type frameWriter struct {
	out *bufio.Writer
	sum uint64
}

func newFrameWriter(out io.Writer) *frameWriter {
	w := &frameWriter{out: bufio.NewWriterSize(out, backupBufferBytes)}
	fmt.Fprintf(w.out, backupStamp, backupVersion)
	return w
}

func (w *frameWriter) write(kind byte, contents []byte) error {
	if uint64(len(contents)) > math.MaxUint32 {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a block of %d bytes is too large for a backup", len(contents))
	}
	head := binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(contents)))
	if err := w.writeSummed(head); err != nil {
		return err
	}
	return w.writeSummed(contents)
}

func (w *frameWriter) writeSummed(data []byte) error {
	w.sum = xxh3.HashSeed(data, w.sum)
	// In parts, since each write may become a message, and clients bound those.
	for part := range slices.Chunk(data, backupBufferBytes) {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	_, err := w.out.Write(binary.BigEndian.AppendUint64(w.out.AvailableBuffer(), w.sum))
	return err
}

type frameReader struct {
	in     *bufio.Reader
	offset int64
	sum    uint64
	buffer []byte
}

func newFrameReader(in io.Reader) (*frameReader, error) {
	r := &frameReader{in: bufio.NewReaderSize(in, backupBufferBytes)}
	line, err := r.in.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	var version int
	_, err = fmt.Sscanf(string(line), backupStamp, &version)
	switch {
	case len(line) == 0:
		return nil, pgerr.New(pgerr.DataCorrupted, "the backup is empty")
	case err != nil || version < 1 || string(line) != fmt.Sprintf(backupStamp, version):
		return nil, pgerr.New(pgerr.DataCorrupted, "this is not a Millrace backup").
			Hintf("Give a file that millrace backup wrote, and decompress it first if it has been compressed.")
	case version > backupVersion:
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"the backup has format version %d, but this Millrace reads only up to version %d", version, backupVersion).
			Hintf("Upgrade Millrace.")
	}
	r.offset = int64(len(line))
	return r, nil
}

// next returns a frame, whose contents last until the next call. It returns the end only if nothing follows that.
func (r *frameReader) next() (kind byte, contents []byte, _ error) {
	head, err := r.readSummed(frameHeadBytes)
	if err != nil {
		return 0, nil, err
	}
	kind = head[0]
	if contents, err = r.readSummed(int(binary.BigEndian.Uint32(head[1:]))); err != nil || kind != endFrame {
		return kind, contents, err
	}
	switch _, err := r.in.ReadByte(); {
	case err == nil:
		return 0, nil, r.damaged("there is more after its end")
	case !errors.Is(err, io.EOF):
		return 0, nil, err
	}
	return kind, nil, nil
}

func (r *frameReader) readSummed(size int) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], size+frameSumBytes)[:size+frameSumBytes]
	n, err := io.ReadFull(r.in, r.buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, pgerr.New(pgerr.DataCorrupted, "the backup is cut short after %d bytes", r.offset+int64(n)).
			Hintf("It was not written or copied to its end.")
	}
	if err != nil {
		return nil, err
	}
	data := r.buffer[:size]
	if r.sum = xxh3.HashSeed(data, r.sum); r.sum != binary.BigEndian.Uint64(r.buffer[size:]) {
		return nil, r.damaged("a checksum fails")
	}
	r.offset += int64(n)
	return data, nil
}

func (r *frameReader) damaged(how string) error {
	return pgerr.New(pgerr.DataCorrupted, "the backup is damaged at byte %d: %s", r.offset, how).
		Hintf("Use another copy of it, or another backup.")
}
