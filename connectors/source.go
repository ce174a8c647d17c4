package connectors

import (
	"context"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
)

// Source is a replayable stream of records, divided into splits such as files or partitions. Records
// have an order only within their split. A Source holds nothing open and is safe for concurrent use.
type Source interface {
	// Check reports why the source cannot be read now, if it cannot.
	Check() error
	// Scan starts a pass over the source. It touches nothing outside: the first Poll does.
	Scan(Scope) Scanner
}

// Anchored is a Source whose start depends on when it was created, as it does if that is its end.
type Anchored interface {
	// Anchor returns where every pass is to start. Its failure fails CREATE.
	Anchor() ([]byte, error)
}

// Mirrored is a Source that shows the other side how far it has been read.
type Mirrored interface {
	// Mirror is told of offsets that have committed, by one goroutine. Nothing depends on its success. Each call has
	// the same context, and connections may be kept until that ends.
	Mirror(context.Context, Offsets) error
}

// Offsets says where each split stands, by its id, in the connector's own bytes.
type Offsets map[string][]byte

// Scope bounds a pass over a source.
type Scope struct {
	// Wanted says, for each field, whether to produce it.
	Wanted []bool
	// From is where to resume. Any other split is read from its start.
	From Offsets
	// Until, unless it is nil, makes the pass a replay of the records before offsets that an earlier pass
	// reached. It reads those splits only, frames records as that pass did, and skips what is gone.
	Until Offsets
	// Once says that there will be a single Poll, so nothing may be withheld for a later one.
	Once bool
	// Context, unless it is nil, ends when the pass is given up. A call that waits for another machine then fails.
	Context context.Context
}

// Scanner cuts splits into chunks. One goroutine uses it, so it should leave what work it can to
// Records.Decode. A call that fails has consumed nothing, and Poll may follow it.
type Scanner interface {
	// Poll notes where each split ends now, and returns the ids of those that Next may have a chunk for.
	// All else being equal, splits are read in the order of their ids.
	Poll() (splits []string, err error)
	// Next returns a split's next chunk, or nil at the end that Poll noted.
	Next(split string) (*Chunk, error)
	// Status describes a split that is not gone, as of the last Poll and the chunks since.
	Status(split string) SplitStatus
	// Withholds reports whether Next has kept back something that the source already had at that time,
	// such as a line that may be unfinished. It must not stay true for long.
	Withholds(at time.Time) bool
	// Close releases the source. Chunks stay valid.
	Close()
}

// Remote is a Scanner whose polls mostly wait for another machine, so that a slow one is no reason for fewer.
type Remote interface {
	// Insist makes the next Poll note all that there is. Others may leave something for a later one.
	Insist()
}

// SplitStatus is what a connector knows of a split besides its records.
type SplitStatus struct {
	// Name is what the user calls the split.
	Name string
	// Unread is how far the split goes on after its last chunk, in the unit of Chunk.End.
	Unread  int64
	Outlook Outlook
}

// Outlook is what may be expected of a split once Next has nothing more for it.
type Outlook uint8

const (
	// Open says that the split has been read to its end, and may grow.
	Open Outlook = iota
	// Finished says that it is not expected to grow, so nothing should wait for it.
	Finished
	// Obscured says that its end has not been seen, so its silence means nothing.
	Obscured
	// Expected is like Open, but says that rows are to be waited for even if the split has never had one.
	Expected
)

// Chunk is a step along one split.
type Chunk struct {
	// Records is nil if only the offset changes.
	Records Records
	// Offset is where the split stands afterwards. Nil says that it is gone and can be forgotten.
	Offset []byte
	// End measures the split up to Offset, in bytes, records or whatever else is the same in every pass.
	End int64
	// Concludes says that the chunk is its split's last until the next Poll, and must commit together with all others
	// that say so after the same one.
	Concludes bool
}

// Records is a run of whole records, small enough to stay in a processor's cache. Its methods are called
// in the order given, on one goroutine, while other goroutines work on other chunks.
type Records interface {
	// Decode returns the records as columns, which outlive Release.
	Decode() Rows
	// Origin finds the record behind a row. It is cheapest for rows in ascending order.
	Origin(row int) Origin
	// Release lets the connector reuse the chunk's memory.
	Release()
}

// Divisible is Records that can be consumed in part. Without it, a rate limit lets a whole chunk through at once, and a
// source that meets a long run of failed records stops only between chunks.
type Divisible interface {
	// OffsetAt returns where the split stands just before the record whose Origin has a Start, or nil if it cannot stop
	// there. It is called after Decode, with places that ascend.
	OffsetAt(start int64) []byte
}

// Rows is what a chunk decodes to.
type Rows struct {
	// Columns has an entry for each field, which may be nil if the field is not wanted.
	Columns []*batch.Vector
	Len     int
	// Bad lists the values that could not be read, which are NULL in Columns.
	Bad []BadValue
	// Broken lists the records that gave no row at all.
	Broken []BrokenRecord
	// Absent lists the wanted fields that no record has, in an encoding whose records name their own.
	Absent []int
	// Synthetic says that the rows stand for no record, and so show nothing of which fields records have.
	Synthetic bool
}

// BadValue is a value that could not be read or computed.
type BadValue struct {
	Row     int32
	Column  int
	Message string
}

// BrokenRecord is input that could not be told apart into fields.
type BrokenRecord struct {
	Origin
	Message string
}

// Origin shows a record to the user.
type Origin struct {
	// Position says where to find the record, such as path:line.
	Position string
	// Start is where the record begins, in the unit of Chunk.End.
	Start int64
	// Payload is the record as it arrived. It is valid until Release.
	Payload []byte
}

// ValidText replaces what a text value cannot hold, NUL and invalid UTF-8, with U+FFFD.
func ValidText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
