// Package parquet reads and writes Parquet files.
//
// Arrow's library does the pages: their encodings, compression and statistics. This package goes straight between what
// they hold and Millrace's vectors, without Arrow arrays in between. Parquet stores each scalar of a schema, a leaf, as
// a column of its own. Beside the values that are present it has two levels for each slot: the definition level says
// how much of the path to the leaf exists, and the repetition level which of the lists on that path continues.
//
// Reading has two halves. Blocks.Next takes the next rows of each wanted leaf out of its pages (leaf.go), in order.
// Block.Decode, on any goroutine, gives them their SQL types (scalar.go) and puts lists and structs together (nest.go).
package parquet

import (
	"io"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/types"
)

// Encoding is ENCODE PARQUET.
var Encoding = format.Encoding{
	Name: "parquet", Extension: ".parquet", Doc: "Parquet files.", WriteOptions: writerOptions,
	ReadEnvelopes: format.OnlyPlain, WriteEnvelopes: format.AllEnvelopes,
	NewContainer: newContainer, Describe: describe, NewFileWriter: newWriter,
}

// describe gives a file's columns as a user would declare them.
func describe(_ connectors.Format, section *io.SectionReader, _ string) ([]types.Column, error) {
	if section == nil {
		return nil, errNotAFile
	}
	f, err := open(section)
	if err != nil {
		return nil, err
	}
	columns := format.FoldNames(f.columns())
	for i, c := range columns {
		if c.Type.Kind == types.JSONKind { // which cannot be compared or grouped
			columns[i].Type = types.JSONBKind.Type()
		}
	}
	return columns, nil
}
