package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors/format"
)

const (
	// batchBytes is within the default max.message.bytes, which bounds a whole batch.
	batchBytes = 1_000_000
	// recordOverhead is about the most that a batch adds to a message.
	recordOverhead = 16
)

// queue holds messages as the ends of records: key, value and no headers. What comes before depends on the batch.
type queue struct {
	data []byte
	ends []int
}

func (q *queue) add(m format.Message) {
	q.data = append(appendNullable(appendNullable(q.data, m.Key), m.Value), 0)
	q.ends = append(q.ends, len(q.data))
}

func appendNullable(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

func (q *queue) at(i int) []byte {
	if i == 0 {
		return q.data[:q.ends[0]]
	}
	return q.data[q.ends[i-1]:q.ends[i]]
}

// lane is a producer's way to one partition. Between rounds, filling belongs to the encoder and the rest to the sender.
type lane struct {
	partition int32
	enlisted  bool
	// sequence numbers the next message that the leader expects, and limit is the size at which a batch is cut.
	sequence int32
	limit    int

	filling, sending queue
	// sent counts the acknowledged messages of sending. batch, unless it is nil, holds the next count of them.
	sent, count int
	batch       []byte
}

// nextRound hands the messages that have been added to the sender, and reports whether there are any.
func (l *lane) nextRound() bool {
	l.sending, l.filling, l.sent = l.filling, queue{}, 0
	if n := len(l.sending.data); n >= roundBytes/64 { // the next round is likely to be alike
		l.filling = queue{make([]byte, 0, n+n/8), make([]int, 0, len(l.sending.ends)*9/8)}
	}
	return !l.drained()
}

func (l *lane) drained() bool { return l.sent == len(l.sending.ends) }

func (l *lane) endTransaction() {
	l.enlisted, l.filling, l.sending, l.sent = false, queue{}, queue{}, 0
}

func (l *lane) acknowledge() {
	l.sequence = (l.sequence + int32(l.count)) & math.MaxInt32
	l.sent, l.batch = l.sent+l.count, nil
}

// halve gives up a batch that is too large for the topic.
func (l *lane) halve() { l.limit, l.batch = min(l.limit, len(l.sending.data))/2, nil }

// nextBatch returns the record batch that is to be acknowledged next.
func (l *lane) nextBatch(p *producer) (_ []byte, err error) {
	if l.batch == nil {
		records := l.cut()
		l.batch, err = sealBatch(p, l.sequence, records, l.count)
	}
	return l.batch, err
}

// cut returns the records of the next batch, of which there is at least one, and counts them.
func (l *lane) cut() []byte {
	records := make([]byte, 0, min(l.limit, len(l.sending.data)+recordOverhead*len(l.sending.ends)))
	var scratch [recordOverhead]byte
	for l.count = 0; l.sent+l.count < len(l.sending.ends); l.count++ {
		end := l.sending.at(l.sent + l.count)
		if l.count > 0 && len(records)+recordOverhead+len(end) > l.limit {
			break
		}
		// No attributes, the batch's own timestamp, and the offset within it.
		start := binary.AppendVarint(append(scratch[:0], 0, 0), int64(l.count))
		records = append(append(binary.AppendVarint(records, int64(len(start)+len(end))), start...), end...)
	}
	return records
}

// sealBatch compresses records and puts the header of a transactional batch before them.
func sealBatch(p *producer, sequence int32, records []byte, count int) ([]byte, error) {
	const (
		transactional = 1 << 4
		// The length and the checksum each cover all that follows them.
		lengthEnd, checksumEnd, headerEnd = 12, 21, 61
	)
	if codec := p.to.codec.Codec(); codec != nil {
		var compressed bytes.Buffer
		w := codec.NewWriter(&compressed)
		_, err := w.Write(records)
		if err := errors.Join(err, w.Close()); err != nil {
			return nil, err
		}
		records = compressed.Bytes()
	}
	now := time.Now().UnixMilli()
	header := kmsg.RecordBatch{
		Length: int32(headerEnd - lengthEnd + len(records)), PartitionLeaderEpoch: -1, Magic: 2,
		Attributes: transactional | int16(p.to.codec), LastOffsetDelta: int32(count - 1),
		FirstTimestamp: now, MaxTimestamp: now, ProducerID: p.id, ProducerEpoch: p.epoch, FirstSequence: sequence,
		NumRecords: int32(count), Records: records,
	}
	sealed := header.AppendTo(make([]byte, 0, headerEnd+len(records)))
	checksum := crc32.Checksum(sealed[checksumEnd:], crc32.MakeTable(crc32.Castagnoli))
	binary.BigEndian.PutUint32(sealed[checksumEnd-4:], checksum)
	return sealed, nil
}
