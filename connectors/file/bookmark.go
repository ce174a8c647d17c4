package file

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// bookmark is a split's offset: which file it is, and how far that has been read.
type bookmark struct {
	whereabouts
	progress
}

// whereabouts is where a file was last seen.
type whereabouts struct {
	// firstPath is the name that the file had when it was found. INCLUDE file gives this one, so that a
	// replay after a rename yields the same rows.
	firstPath, path string
	inode           inode
	birth           int64
	missing         bool
}

// progress is how much of a file has been consumed.
type progress struct {
	route route
	// offset counts what has been consumed, and lines the newlines in it, or the records of a container.
	offset, lines int64
	// extent is the bytes that were consumed or, if that took a pass, all that the pass had before it. If the file is
	// rejected with nothing consumed, there is only a head, of the bytes that were refused.
	extent
	// exhausted says that a pass has found nothing more in the extent, and rejected that the rest cannot be read.
	exhausted, rejected bool
	// refused is the stamp that a rejected file had when that was last reported.
	refused uint64
	// shown is what the decoder saw when it accepted the file. It guesses at delimiters and the like, so a
	// later pass shows it exactly the same.
	shown showing
	// unterminated says that the last record was taken without its newline, which may yet arrive.
	unterminated bool
	// skipping says that offset is inside a line that is too long.
	skipping bool
	// seams lists, ascending, the offsets at which a record was ended although the format would not end it
	// there. That depends on timing, so a replay has to be told.
	seams []int64
}

// extent stands for the start of a file, by its length and its first and last bytes.
type extent struct {
	length     int64
	head, tail fingerprint
}

// measure returns the extent of a whole file.
func measure(e entry) (extent, error) {
	file, err := e.open()
	if err != nil {
		return extent{}, err
	}
	defer file.release()
	n := min(e.size, fingerprintBytes)
	head, tail := make([]byte, n), make([]byte, n)
	err = cmp.Or(file.fill(head, 0), file.fill(tail, e.size-n))
	return extent{e.size, fingerprintOf(head), fingerprintOf(tail)}, err
}

// showing is the arguments of a call of format.Decoder.Begin.
type showing struct {
	length int64
	atEnd  bool
}

// fingerprintBytes is the most that a fingerprint covers.
const fingerprintBytes = 4096

// fingerprint stands for a stretch of a file. The zero value stands for no bytes.
type fingerprint struct {
	length int64
	hash   uint64
}

func fingerprintOf(data []byte) fingerprint {
	if len(data) == 0 {
		return fingerprint{}
	}
	return fingerprint{length: int64(len(data)), hash: xxh3.Hash(data)}
}

func headOf(data []byte) fingerprint { return fingerprintOf(data[:min(len(data), fingerprintBytes)]) }
func tailOf(data []byte) fingerprint { return fingerprintOf(data[max(len(data)-fingerprintBytes, 0):]) }

// addSeam records a seam at the offset, leaving copies of p as they were.
func (p *progress) addSeam() {
	if n := len(p.seams); n == 0 || p.seams[n-1] != p.offset {
		p.seams = append(slices.Clip(p.seams), p.offset)
	}
}

// storedBookmark is the fixed part of the stored form, in little-endian order. The two paths follow it,
// each ended by a NUL, and then the distances between seams as uvarints.
type storedBookmark struct {
	Version                                   uint8
	Route                                     route
	Exhausted                                 bool
	Missing, Rejected, Unterminated, Skipping bool
	Device, Inode                             uint64
	Birth, Offset, Lines, Length              int64
	ShownLength                               uint32
	ShownAtEnd                                bool
	HeadLength, TailLength                    uint16
	HeadHash, TailHash, Refused               uint64
}

const bookmarkVersion = 1

func (b *bookmark) encode() []byte {
	stored, _ := binary.Append(nil, binary.LittleEndian, storedBookmark{ // cannot fail, for the size is fixed
		Version: bookmarkVersion, Route: b.route, Exhausted: b.exhausted, Length: b.length, Refused: b.refused,
		Missing: b.missing, Rejected: b.rejected, Unterminated: b.unterminated, Skipping: b.skipping,
		Device: b.inode.device, Inode: b.inode.number, Birth: b.birth, Offset: b.offset, Lines: b.lines,
		ShownLength: uint32(b.shown.length), ShownAtEnd: b.shown.atEnd,
		HeadLength: uint16(b.head.length), HeadHash: b.head.hash,
		TailLength: uint16(b.tail.length), TailHash: b.tail.hash,
	})
	stored = append(stored, b.firstPath+"\x00"+b.path+"\x00"...)
	var previous int64
	for _, seam := range b.seams {
		stored, previous = binary.AppendUvarint(stored, uint64(seam-previous)), seam
	}
	return stored
}

var errBadBookmark = pgerr.New(pgerr.DataCorrupted, "stored position of a file source is not valid")

func parseBookmark(stored []byte) (bookmark, error) {
	var s storedBookmark
	n, err := binary.Decode(stored, binary.LittleEndian, &s)
	parts := bytes.SplitN(stored[n:], []byte{0}, 3)
	if err != nil || s.Version != bookmarkVersion || len(parts) != 3 ||
		int64(s.TailLength) != min(s.Length, fingerprintBytes) || s.Route > reframed {
		return bookmark{}, errBadBookmark
	}
	b := bookmark{
		whereabouts{
			firstPath: string(parts[0]), path: string(parts[1]),
			inode: inode{s.Device, s.Inode}, birth: s.Birth, missing: s.Missing,
		},
		progress{
			offset: s.Offset, lines: s.Lines, shown: showing{int64(s.ShownLength), s.ShownAtEnd},
			extent: extent{
				s.Length, fingerprint{int64(s.HeadLength), s.HeadHash}, fingerprint{int64(s.TailLength), s.TailHash},
			},
			route: s.Route, exhausted: s.Exhausted, refused: s.Refused,
			rejected: s.Rejected, unterminated: s.Unterminated, skipping: s.Skipping,
		},
	}
	var seam int64
	for rest := parts[2]; len(rest) > 0; {
		distance, width := binary.Uvarint(rest)
		if width <= 0 || distance > uint64(b.offset-seam) {
			return bookmark{}, errBadBookmark
		}
		seam += int64(distance)
		b.seams, rest = append(b.seams, seam), rest[width:]
	}
	return b, nil
}
