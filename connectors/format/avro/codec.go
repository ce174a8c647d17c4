package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// maxBlockSize bounds a block, compressed or not. Writers aim at 16 to 64 KiB.
const maxBlockSize = 128 << 20

var errBlockSize = fmt.Errorf("it has more than %d MiB", maxBlockSize>>20)

// compression is what Avro calls a codec. Its functions are safe for concurrent use.
type compression struct {
	compress   func(block []byte) []byte
	decompress func(stored []byte) ([]byte, error)
}

var compressions = map[string]compression{
	"null":      {func(block []byte) []byte { return block }, func(stored []byte) ([]byte, error) { return stored, nil }},
	"deflate":   {deflate, inflate},
	"snappy":    {compressSnappy, decompressSnappy},
	"zstandard": {compressZstd, decompressZstd},
}

// The constructors here fail only on invalid settings, and writes to memory never do.
var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.DefaultCompression)
		return w
	}}
	inflaters   = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil)
		return e
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockSize), zstd.WithDecoderConcurrency(0))
		return d
	})
)

func deflate(block []byte) []byte {
	var stored bytes.Buffer
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(&stored)
	_, _ = w.Write(block)
	_ = w.Close()
	return stored.Bytes()
}

func inflate(stored []byte) ([]byte, error) {
	r := inflaters.Get().(io.ReadCloser)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(stored), nil); err != nil {
		return nil, err
	}
	block := bytes.NewBuffer(make([]byte, 0, min(4*len(stored), maxBlockSize)))
	if _, err := block.ReadFrom(io.LimitReader(r, maxBlockSize+1)); err != nil {
		return nil, err
	}
	if block.Len() > maxBlockSize {
		return nil, errBlockSize
	}
	return block.Bytes(), nil
}

func compressSnappy(block []byte) []byte {
	return binary.BigEndian.AppendUint32(snappy.Encode(nil, block), crc32.ChecksumIEEE(block))
}

func decompressSnappy(stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if end < 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if size, err := snappy.DecodedLen(stored[:end]); err == nil && size > maxBlockSize {
		return nil, errBlockSize
	}
	block, err := snappy.Decode(nil, stored[:end])
	if err == nil && crc32.ChecksumIEEE(block) != binary.BigEndian.Uint32(stored[end:]) {
		return nil, errors.New("its checksum is wrong")
	}
	return block, err
}

func compressZstd(block []byte) []byte { return zstdEncoder().EncodeAll(block, nil) }

func decompressZstd(stored []byte) ([]byte, error) { return zstdDecoder().DecodeAll(stored, nil) }
