package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// The library has LZ4_RAW, but not the older LZ4 that Spark and Hive write.
func init() {
	if raw, err := compress.GetCodec(compress.Codecs.Lz4Raw); err == nil {
		compress.RegisterCodec(compress.Codecs.Lz4, hadoopLZ4{raw})
	}
}

// hadoopLZ4 reads blocks that each follow their two sizes, decoded and encoded. Some writers leave those out.
type hadoopLZ4 struct{ compress.Codec }

// Decode implements compress.Codec. Dst is as long as the page.
func (c hadoopLZ4) Decode(dst, src []byte) []byte {
	const headerSize = 8
	filled, rest := 0, src
	for len(rest) >= headerSize {
		decoded, encoded := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if rest = rest[headerSize:]; decoded > len(dst)-filled || encoded > len(rest) {
			break
		}
		block, err := compress.Decode(c.Codec, dst[filled:filled+decoded], rest[:encoded])
		if err != nil {
			break
		}
		if filled, rest = filled+len(block), rest[encoded:]; filled == len(dst) {
			return dst
		}
	}
	return c.Codec.Decode(dst, src)
}
