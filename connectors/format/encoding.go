package format

import (
	"io"
	"slices"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Encoding is one way of spelling rows as bytes, shared by all connectors. A function is nil where the encoding cannot
// be used so. Those that take a configuration check it and touch nothing outside, but for Describe and Check.
type Encoding struct {
	// Name is in lower case. Extension ends the name of a file that is written, and starts with a dot.
	Name, Extension string
	Doc             string
	// ReadOptions and WriteOptions list all that some source, or some sink, takes. Files or messages may take fewer.
	ReadOptions, WriteOptions []connectors.Option
	// ReadEnvelopes and WriteEnvelopes list, in the same way, what can follow FORMAT.
	ReadEnvelopes, WriteEnvelopes []string

	// NewDecoder is for files of text, which can be cut at any record and followed as they grow.
	NewDecoder func(connectors.SourceConfig) (Decoder, error)
	// NewContainer is for files that have a structure of their own.
	NewContainer func(connectors.SourceConfig) (Container, error)
	// NewMessages is for records that come one to a message.
	NewMessages func(connectors.SourceConfig) (Messages, error)
	// NewKeys is for FORMAT UPSERT, and is given only the fields of the primary key.
	NewKeys func(connectors.SourceConfig) (Keys, error)
	// Check reports why the schemas that a source's options name cannot be had now, if they cannot.
	Check func(connectors.Format) error
	// Describe finds the columns of a source that declares none, in a file or else in the schema of a topic.
	Describe func(f connectors.Format, file *io.SectionReader, topic string) ([]types.Column, error)

	// NewMessageWriter and NewFileWriter are for encodings that are not text. Package encode writes those that are.
	NewMessageWriter func(WriterConfig) (MessageWriter, error)
	NewFileWriter    func(WriterConfig) (FileWriter, error)
}

// Options lists all that some use of the encoding takes.
func (e *Encoding) Options() []connectors.Option { return slices.Concat(e.ReadOptions, e.WriteOptions) }

// Message is a record that its transport has framed. A nil Value is a tombstone. Messages that lie
// in one buffer may keep its capacity, which lets them be scanned in place, so nothing may be appended to them.
type Message struct{ Key, Value []byte }

// Messages reads records that come one to a message. It is safe for concurrent use.
type Messages interface {
	// Prepare fetches what Decode will need for the messages, such as their schemas. An error is no fault of theirs,
	// and they may be offered again.
	Prepare(messages []Message) error
	// Decode reads prepared messages. Starts, and the Start of a fault, count messages, and there are no Ends.
	Decode(messages []Message, wanted []bool) *Decoded
}

// Keys reads those keys of FORMAT UPSERT that are in the encoding of the values. The others are JSON or plain text, as
// all are for the zero value.
type Keys struct {
	Messages
	Claims func(key []byte) bool
	// EmptyIsRow says that a record may have no bytes, so that only a tombstone deletes its key.
	EmptyIsRow bool
}

// Container reads files that have a structure of their own. It is safe for concurrent use.
type Container interface {
	// Open readies a file to be read from the record with a number, which is 0 or where an earlier block ended. ErrShort
	// says that the file may still be being written. A *pgerr.Error rejects it whole.
	Open(file *io.SectionReader, from int64, wanted []bool) (Blocks, error)
}

// Blocks is a pass over one file. Where its blocks end depends on the file alone.
type Blocks interface {
	// Next returns nil at the end. Its errors are as for Open, and concern the rest of the file.
	Next() (*Block, error)
	Close()
}

// Block is some records of a container. Its functions may run on another goroutine, after the pass has been closed.
type Block struct {
	Records int
	// Decode is like that of Messages: its result counts the block's records.
	Decode func() *Decoded
	// Show spells a record for the user, after Decode.
	Show func(record int) []byte
}

// WriterConfig says what a sink writes.
type WriterConfig struct {
	Options map[string]string
	Columns []types.Column
	Zone    *time.Location
	// Subject is the name under which a registry keeps the schema of messages, such as topic-value.
	Subject string
}

// MessageWriter spells rows one to a message. One goroutine uses it.
type MessageWriter interface {
	// Open does what must be done outside before the first message, such as registering its schema.
	Open() error
	Append(dst []byte, rows *batch.Batch, row int) ([]byte, error)
}

// FileWriter writes whole files, one after another. One goroutine uses it.
type FileWriter interface {
	// Begin starts a file, and forgets any that has not been ended.
	Begin(to io.Writer) error
	// Write takes each row once, whatever its weight.
	Write(rows *batch.Batch) error
	End() error
}
