package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// maxExpanded bounds the records of one batch.
const maxExpanded = 512 << 20

var (
	errTooLarge = fmt.Errorf("it expands to more than %d MiB", maxExpanded>>20)
	errCutShort = errors.New("it is cut short")
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxExpanded)) // only a bad option fails
	return decoder
})

// decompress appends the expansion of a batch's records.
func decompress(dst, data []byte, method compress.Compression) ([]byte, error) {
	switch method {
	case compress.Snappy:
		return appendSnappy(dst, data)
	case compress.Zstd:
		return zstdDecoder().DecodeAll(data, dst)
	case compress.Gzip, compress.Lz4:
		stream := method.Codec().NewReader(bytes.NewReader(data))
		defer stream.Close()
		expanded := bytes.NewBuffer(dst)
		n, err := expanded.ReadFrom(io.LimitReader(stream, maxExpanded+1))
		if n > maxExpanded {
			err = errTooLarge
		}
		return expanded.Bytes(), err
	}
	return dst, fmt.Errorf("its compression, number %d, is unknown", method)
}

// appendSnappy expands one block, or the series of them that the Java client writes.
func appendSnappy(dst, data []byte) (_ []byte, err error) {
	const seriesMagic, seriesHeader = "\x82SNAPPY\x00", 16
	if len(data) < seriesHeader || !bytes.HasPrefix(data, []byte(seriesMagic)) {
		return appendSnappyBlock(dst, data)
	}
	for data = data[seriesHeader:]; len(data) > 0 && err == nil; {
		if len(data) < 4 || int64(binary.BigEndian.Uint32(data)) > int64(len(data)-4) {
			return dst, errCutShort
		}
		end := 4 + binary.BigEndian.Uint32(data)
		dst, err = appendSnappyBlock(dst, data[4:end])
		data = data[end:]
	}
	return dst, err
}

func appendSnappyBlock(dst, block []byte) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return dst, err
	}
	if size > maxExpanded-len(dst) {
		return dst, errTooLarge
	}
	dst = slices.Grow(dst, size)
	_, err = s2.Decode(dst[len(dst):len(dst)+size], block)
	return dst[:len(dst)+size], err
}
