package avro

import (
	"errors"
	"io"
	"strings"

	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// A container file is laid out so:
//
//	header    magic, a map of metadata, and a marker
//	blocks    each the number of its records, their size, the compressed records, and the marker again
const (
	magic      = "Obj\x01"
	markerSize = 16
	schemaKey  = "avro.schema"
	codecKey   = "avro.codec"
)

type header struct {
	schema, codec, marker string
	size                  int64
}

func (h header) append(dst []byte) []byte {
	entries := []string{schemaKey, h.schema, codecKey, h.codec}
	dst = appendLong(append(dst, magic...), int64(len(entries)/2))
	for _, text := range entries {
		dst = appendBytes(dst, text)
	}
	return append(appendLong(dst, 0), h.marker...)
}

func readHeader(file *io.SectionReader) (header, error) {
	for size := int64(4 << 10); size <= schemas.MaxSize; size *= 4 {
		head, err := schemas.ReadAt(file, 0, min(size, file.Size()))
		if err != nil {
			return header{}, err
		}
		if !strings.HasPrefix(magic, string(head[:min(len(head), len(magic))])) {
			return header{}, pgerr.New(pgerr.BadCopyFileFormat, "the file is not an Avro container file")
		}
		switch h, err := parseHeader(head); {
		case err == nil:
			return h, nil
		case !errors.Is(err, errTruncated):
			return h, pgerr.New(pgerr.BadCopyFileFormat, "the header of the Avro file is damaged: %v", err)
		case size >= file.Size():
			return h, format.ErrShort
		}
	}
	return header{}, pgerr.New(pgerr.BadCopyFileFormat, "the header of the Avro file exceeds %d MiB", schemas.MaxSize>>20)
}

func parseHeader(head []byte) (header, error) {
	h, c := header{codec: "null"}, new(cursor)
	c.reset(head)
	c.take(int64(len(magic)))
	for range c.items {
		switch key, value := c.bytes(), c.bytes(); string(key) {
		case schemaKey:
			h.schema = string(value)
		case codecKey:
			h.codec = string(value)
		}
	}
	h.marker = string(c.take(markerSize))
	h.size = int64(c.at)
	return h, c.err
}
