package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Where a record batch has its length, its version and the bytes that its checksum covers.
const batchLengthAt, batchLengthEnd, batchVersionAt, batchCheckedFrom = 8, 12, 16, 21

// The attributes of a record batch.
const (
	compressionBits  = 0x07
	appendTimeBit    = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

// maxGuess bounds the room that is made for a batch before it is known to need it.
const maxGuess = 4 << 20

var batchChecksum = crc32.MakeTable(crc32.Castagnoli)

// batches is a cursor on what a fetch brought for one partition.
type batches struct {
	buffer *buffer
	data   []byte
	// aborted lists the transactions that the cursor has yet to reach, by first offset. aborting has the producers of
	// those that it is in.
	aborted  []kmsg.FetchResponseTopicPartitionAbortedTransaction
	aborting map[int64]bool
	// ratio is how much the last compressed batch expanded, and so the next is likely to.
	ratio float64
}

// nextSize returns the size of the next batch, or 0 if there is no whole one: a broker cuts the last at any byte.
func (b *batches) nextSize() int {
	if len(b.data) <= batchVersionAt {
		return 0
	}
	if size := batchLengthEnd + int64(binary.BigEndian.Uint32(b.data[batchLengthAt:])); size <= int64(len(b.data)) {
		return int(size)
	}
	return 0
}

// next reads a batch that is known to be whole, and reports whether it has records for consumers.
func (b *batches) next(batch *kmsg.RecordBatch) (committed bool, _ error) {
	data := b.data[:b.nextSize()]
	if b.data[batchVersionAt] < 2 {
		return false, pgerr.Unsupported("the message format of Kafka before version 0.11").
			Hintf("Begin after those records, with %s.", optionStartup)
	}
	b.data = b.data[len(data):]
	if batch.ReadFrom(data) != nil || crc32.Checksum(data[batchCheckedFrom:], batchChecksum) != uint32(batch.CRC) {
		return false, kafkago.InvalidMessage
	}
	batch.Records = data[len(data)-len(batch.Records):] // the same bytes, with the capacity of the response
	for ; len(b.aborted) > 0 && b.aborted[0].FirstOffset < endOf(batch); b.aborted = b.aborted[1:] {
		b.aborting[b.aborted[0].ProducerID] = true
	}
	if batch.Attributes&controlBit != 0 { // the marker that ends the producer's transaction
		delete(b.aborting, batch.ProducerID)
		return false, nil
	}
	return batch.NumRecords > 0 && (batch.Attributes&transactionalBit == 0 || !b.aborting[batch.ProducerID]), nil
}

// endOf returns the offset after a batch. Compaction keeps it, even when it removes the last records.
func endOf(batch *kmsg.RecordBatch) int64 {
	return batch.FirstOffset + int64(batch.LastOffsetDelta) + 1
}

// open returns the bytes of a batch's records, and the buffer that they are in, which the caller must release.
func (b *batches) open(batch *kmsg.RecordBatch) (_ []byte, _ *buffer, err error) {
	method := compress.Compression(batch.Attributes & compressionBits)
	if method == compress.None {
		return batch.Records, b.buffer.hold(), nil
	}
	expanded := newBuffer(int(min(max(b.ratio, 1)*float64(len(batch.Records)), maxGuess)) + bytes.MinRead)
	expanded.data, err = decompress(expanded.data, batch.Records, method)
	b.ratio = float64(len(expanded.data)) / float64(len(batch.Records)+1)
	return expanded.data, expanded, err
}

// stamp is a record's place and time.
type stamp struct{ offset, millis int64 }

var errMalformed = errors.New("a record is malformed")

// record is one of a batch. Its key and value keep the capacity of the batch, as format.Message allows.
type record struct {
	format.Message
	stamp
	// headers is as in the batch: a count, and that many names and values.
	headers []byte
}

// read takes the record at the start of data, and returns its size, which is 0 if it is malformed.
func (r *record) read(data []byte, batch *kmsg.RecordBatch) int {
	length, at := readVarint(data, 0)
	if length <= 0 || length > int64(len(data)-at) {
		return 0
	}
	data = data[:at+int(length)]
	millis, at := readVarint(data, at+1) // past the attributes, of which there are none
	offset, at := readVarint(data, at)
	r.Key, at = readBytes(data, at)
	r.Value, at = readBytes(data, at)
	if at > len(data) || offset < 0 || offset > int64(batch.LastOffsetDelta) {
		return 0
	}
	r.offset, r.millis, r.headers = batch.FirstOffset+offset, batch.FirstTimestamp+millis, data[at:]
	if batch.Attributes&appendTimeBit != 0 {
		r.millis = batch.MaxTimestamp
	}
	return len(data)
}

// readVarint reads a number at an index, and returns the index after it. That is beyond len(data) if there is none,
// and stays so in later reads, so that one check serves for many.
func readVarint(data []byte, at int) (value int64, after int) {
	var zigzag uint64
	for shift := uint(0); at < len(data) && shift < 64; shift += 7 {
		b := data[at]
		at++
		if zigzag |= uint64(b&0x7f) << shift; b < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, len(data) + 1
}

// readBytes is like readVarint for a length and that many bytes. A negative length stands for nil.
func readBytes(data []byte, at int) (value []byte, after int) {
	length, at := readVarint(data, at)
	switch {
	case length < 0:
		return nil, at
	case length > int64(len(data)-at):
		return nil, len(data) + 1
	}
	after = at + int(length)
	return data[at:after], after
}
