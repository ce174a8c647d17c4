// Package format turns the bytes of a source into columns. It reads JSON, CSV and BYTES, from files and from messages,
// and sets out what any other encoding provides (see Encoding).
//
// A reader calls Decoder.Begin once for each file, divides what follows into chunks with Records.Cut, and
// passes the chunks to Records.Decode, in any order and from any goroutine. Which records exist, and which
// of them are broken, depends neither on where the chunks were cut nor on which columns are wanted.
//
// Decoding takes two passes over a chunk. The first belongs to the encoding: it checks each record's framing
// and notes where the wanted values lie (see grid). The second is shared: it converts those values a column
// at a time, so that a type is looked at once for each chunk and not once for each row.
//
// The envelopes UPSERT and DEBEZIUM are built on the decoders of FORMAT PLAIN. Their rows store or delete a key, and
// must be applied in order. One record can give two of them, or none.
package format

import (
	"errors"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// ErrShort is how Begin asks for more of the file.
var ErrShort = errors.New("the start of the file is incomplete")

// Decoder reads the files of one source. It is safe for concurrent use.
type Decoder interface {
	// Begin reads the start of a file (byte-order mark, title rows, header) and returns how that file's
	// records are read, and how many bytes precede the first record. ErrShort asks for a longer head; atEnd
	// says there is no more. Any other error rejects the whole file.
	Begin(head []byte, atEnd bool) (records Records, skip int, err error)
}

// Records reads the records of one file. It is safe for concurrent use.
type Records interface {
	// Cut returns the length of the longest prefix of data, which starts at a record, that holds only
	// whole, terminated records.
	Cut(data []byte) int
	// Decode reads whole records, the last of which may lack its newline, from less than 2 GiB of data.
	// Wanted is indexed like the source's fields. Nothing in the result aliases data.
	Decode(data []byte, wanted []bool) *Decoded
}

// Decoded is the content of one chunk.
type Decoded struct {
	// Columns is indexed like the source's fields. Those not wanted, and those that the connector
	// includes, are nil.
	Columns []*batch.Vector
	Rows    int
	// Starts and Ends bound each row's record in the chunk, without its line ending.
	Starts, Ends []int32
	// Faults are in record order.
	Faults []Fault
	// Absent lists the wanted fields that no record has, in an encoding whose records name their own.
	Absent []int
}

// Fault is a record that could not be read, or one bad value. The former has no row, and its Row and Field
// are -1. The latter is NULL in its row, which can have several.
type Fault struct {
	Row, Field int
	// Start and End bound the whole record in the chunk.
	Start, End int32
	// Message names the column, the value and the cause, with a hint where one helps. It is valid text.
	Message string
}

// CharsetOption is taken by the connector of files, before a decoder sees the options.
const CharsetOption = "encoding"

var charset = connectors.Option{
	Name: CharsetOption, Fixed: true, Doc: "The character encoding of files, such as windows-1252. The default is UTF-8.",
}

// WrittenDelimiter is the only option of CSV that a sink of messages takes.
var WrittenDelimiter = connectors.Option{Name: "delimiter", Default: ",", Doc: "The character between fields."}

var csvWriteOptions = []connectors.Option{
	WrittenDelimiter,
	{Name: "header", OneOf: []string{"true", "false"}, Default: "true", Doc: "Begin each file with the column names."},
	{
		Name: "escape_formulas", OneOf: []string{"true", "false"}, Default: "true",
		Doc: "Put a single quote before text that a spreadsheet would run as a formula.",
	},
}

// The encodings of text.
var (
	JSON = Encoding{
		Name: "json", Extension: ".jsonl", Doc: "A JSON object for each row.",
		ReadOptions:   append(slices.Clip(notationOptions), charset),
		ReadEnvelopes: AllEnvelopes, WriteEnvelopes: AllEnvelopes,
		NewDecoder: NewDecoder, NewMessages: newJSONMessages,
	}
	CSV = Encoding{
		Name: "csv", Extension: ".csv", Doc: "Fields separated by commas, or by another character.",
		ReadOptions: append(slices.Clip(csvOptions), charset), WriteOptions: csvWriteOptions,
		ReadEnvelopes: AllEnvelopes, WriteEnvelopes: AllEnvelopes,
		NewDecoder: NewDecoder, NewMessages: newCSVMessages, NewKeys: newCSVKeys,
	}
)

// NewDecoder checks a source's format and returns its decoder.
func NewDecoder(c connectors.SourceConfig) (Decoder, error) {
	if err := CheckEnvelope(c); err != nil {
		return nil, err
	}
	switch changes := c.Format.Envelope != plainEnvelope; {
	case changes && c.Format.Encoding == "json":
		return newJSONChanges(c)
	case changes:
		return newCSVChanges(c)
	}
	return newPlainDecoder(c)
}

func newPlainDecoder(c connectors.SourceConfig) (Decoder, error) {
	fields, err := newFields(c)
	if err != nil {
		return nil, err
	}
	switch c.Format.Encoding {
	case "json":
		return newJSONDecoder(fields, c.Format.Options)
	case "csv":
		return newCSVDecoder(fields, c.Format.Options)
	}
	return nil, pgerr.Unsupported("ENCODE %s for a source", strings.ToUpper(c.Format.Encoding)).
		Hintf("Use ENCODE JSON or ENCODE CSV.")
}
