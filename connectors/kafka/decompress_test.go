package kafka

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

func TestClaimedExpansionIsRefused(t *testing.T) {
	// A zstd frame with a window of 1 KiB, a size in four bytes, and a last block that is empty.
	frame := append(binary.LittleEndian.AppendUint32([]byte("\x28\xb5\x2f\xfd\x80\x00"), maxExpanded+1), 1, 0, 0)
	if _, err := decompress(nil, frame, compress.Zstd); !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		t.Errorf("zstd: %v", err)
	}
	if _, err := decompress(nil, binary.AppendUvarint(nil, maxExpanded+1), compress.Snappy); !errors.Is(err, errTooLarge) {
		t.Errorf("snappy: %v", err)
	}
}
