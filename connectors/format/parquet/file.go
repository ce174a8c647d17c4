package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A file is magic, pages, a footer, the footer's length in four bytes, and magic again.
const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
)

// What a file may ask of memory.
const (
	maxFooterSize = 256 << 20
	maxPageSize   = 1 << 30
	maxDepth      = 200
	readAhead     = 64 << 10
)

var (
	errNotAFile = pgerr.Unsupported("ENCODE PARQUET for messages")
	errForeign  = pgerr.New(pgerr.BadCopyFileFormat, "it is not a Parquet file").
			Hintf("Give a path such as 'data/*.parquet', which leaves other files out.")
	errEncrypted = pgerr.Unsupported("an encrypted Parquet file")
)

// input is an open file.
type input struct {
	section *io.SectionReader
	// failure is the last error of the disk, which is no fault of the file.
	failure error
	reader  *file.Reader
	// nodes has one for each column, and scalars one for each leaf.
	nodes   []*node
	scalars []scalar
}

func open(section *io.SectionReader) (_ *input, err error) {
	in := &input{section: section}
	defer in.guard(&err)
	if err := in.checkFooter(); err != nil {
		return nil, err
	}
	// Pages are read as they are needed, so that a large row group costs no more memory than a small one.
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.BufferSize = true, readAhead
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = maxPageSize, maxPageSize
	in.reader, err = file.NewParquetReader(io.NewSectionReader(in, 0, section.Size()), file.WithReadProps(properties))
	if err != nil {
		return nil, err
	}
	in.nodes, in.scalars = readSchema(in.reader.MetaData().Schema.Root())
	return in, nil
}

func (in *input) columns() []types.Column {
	columns := make([]types.Column, len(in.nodes))
	for i, n := range in.nodes {
		columns[i] = types.Column{Name: n.name, Type: n.sqlType(in.scalars)}
	}
	return columns
}

// ReadAt implements io.ReaderAt.
func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	n, err := in.section.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		in.failure = err
	}
	return n, err
}

// guard, when deferred, sorts errors as format.Container asks. The library meets some damage, and any logical type
// that it does not know, with a panic.
func (in *input) guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	switch _, worded := errors.AsType[*pgerr.Error](*err); {
	case *err == nil:
	case in.failure != nil:
		*err = in.failure
	case !worded && !errors.Is(*err, format.ErrShort):
		*err = damaged(*err)
	}
}

func damaged(cause any) error {
	text := connectors.ValidText(strings.TrimPrefix(fmt.Sprint(cause), "parquet: "))
	return pgerr.New(pgerr.BadCopyFileFormat, "the Parquet file is damaged, or uses an unknown feature: %.200s", text)
}

// checkFooter tells a file that is unfinished from one that is not Parquet.
func (in *input) checkFooter() error {
	size := in.section.Size()
	head, trailer := make([]byte, min(size, int64(len(magic)))), make([]byte, trailerSize)
	if _, err := io.ReadFull(io.NewSectionReader(in, 0, size), head); err != nil {
		return err
	}
	switch {
	case string(head) == encryptedMagic:
		return errEncrypted
	case !strings.HasPrefix(magic, string(head)):
		return errForeign
	case size < int64(len(magic)+trailerSize):
		return format.ErrShort
	}
	if _, err := io.ReadFull(io.NewSectionReader(in, size-trailerSize, trailerSize), trailer); err != nil {
		return err
	}
	if !bytes.HasSuffix(trailer, []byte(magic)) {
		return format.ErrShort
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if length > min(size-trailerSize, maxFooterSize) {
		return fmt.Errorf("its footer claims %d bytes", length)
	}
	footer := thrift.NewTMemoryBuffer()
	if _, err := footer.ReadFrom(io.NewSectionReader(in, size-trailerSize-length, length)); err != nil {
		return err
	}
	return survey{thrift.NewTCompactProtocolConf(footer, nil)}.footer()
}

// survey walks a footer before the library does, which allocates and recurses as far as the counts in it say. Running
// out of memory or stack is not a panic that can be recovered from.
type survey struct{ *thrift.TCompactProtocol }

// The numbers that Parquet's definition gives two fields.
const (
	schemaField   = 2
	childrenField = 5
)

func (s survey) footer() error { return s.structure(schemaField, thrift.LIST, s.schema) }

// structure passes over a struct, and leaves one of its fields to read.
func (s survey) structure(field int16, fieldType thrift.TType, read func() error) error {
	ctx := context.Background()
	_, err := s.ReadStructBegin(ctx)
	for err == nil {
		switch _, found, id, failure := s.ReadFieldBegin(ctx); {
		case failure != nil:
			return failure
		case found == thrift.STOP:
			return s.ReadStructEnd(ctx)
		case id == field && found == fieldType:
			err = read()
		default:
			err = s.Skip(ctx, found)
		}
	}
	return err
}

// schema checks a tree that is listed depth first, each element with the number of its children.
func (s survey) schema() error {
	_, elements, err := s.ReadListBegin(context.Background())
	var awaited []int32 // how many more children each open group has
	for ; elements > 0 && err == nil; elements-- {
		var children int32
		err = s.structure(childrenField, thrift.I32, func() (err error) {
			children, err = s.ReadI32(context.Background())
			return err
		})
		if int(children) >= elements || len(awaited) > maxDepth {
			return errors.New("its schema is incomplete or too deep")
		}
		awaited = append(awaited, children)
		for len(awaited) > 0 && awaited[len(awaited)-1] <= 0 {
			if awaited = awaited[:len(awaited)-1]; len(awaited) > 0 {
				awaited[len(awaited)-1]--
			}
		}
	}
	return err
}
