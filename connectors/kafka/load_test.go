package kafka

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/sql/types"
)

// someRecords spells the first records of a batch.
func someRecords(count int) (data []byte) {
	for i, value := range numbered(1, count) {
		r := kmsg.Record{OffsetDelta: int32(i), Value: []byte(value), Headers: []kmsg.Header{{Key: "h", Value: []byte("v")}}}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		data = r.AppendTo(data)
	}
	return data
}

// loadBatch reads a batch of the offsets 10 to 19, followed by the start of another.
func loadBatch(t *testing.T, attributes int16, records []byte) *load {
	b := kmsg.RecordBatch{FirstOffset: 10, Magic: 2, Attributes: attributes, LastOffsetDelta: 9, NumRecords: 1, Records: records}
	b.Length = int32(len(b.AppendTo(nil)) - batchLengthEnd)
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[batchCheckedFrom-4:], crc32.Checksum(data[batchCheckedFrom:], batchChecksum))
	fields := []connectors.Field{{Column: types.Column{Name: "h", Type: types.JSONBKind.Type()}, Include: "header"}}
	decoder, err := encodings.Messages(connectors.SourceConfig{Format: connectors.Format{Envelope: "plain", Encoding: "json"}, Fields: fields})
	succeed(t, err)
	p := &pass{source: &source{decoder: decoder, fields: fields, chunkBytes: 1 << 20}, wantsHeaders: true, wanted: []bool{true}}
	l := &load{pass: p, before: 30, maxBytes: 1 << 20, done: make(chan struct{})}
	l.read(&batches{buffer: newBuffer(0), data: append(data, data[:40]...)})
	if l.err != nil || l.reached != 20 || len(l.chunks) != 1 || l.chunks[0].end != 20 {
		t.Fatalf("got %+v", l)
	}
	return l
}

func TestLoadStepsPastAMissingTail(t *testing.T) {
	const snappy = 2
	for attributes, records := range map[int16][]byte{0: someRecords(3), snappy: xerial.Encode(nil, someRecords(3))} {
		if rows := loadBatch(t, attributes, records).chunks[0].Decode(); rows.Len != 3 || len(rows.Broken) > 0 {
			t.Errorf("got %+v", rows)
		}
	}
}

func TestLoadRejectsADamagedBatchAndGoesOn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 2000 {
		records := slices.Clone(someRecords(4))
		records[random.IntN(len(records))] = byte(random.Uint32())
		compression := int16(max(i%16-8, 0))
		if rows := loadBatch(t, compression, records).chunks[0].Decode(); compression > 0 && len(rows.Broken) != 1 {
			t.Fatalf("got %+v", rows)
		}
	}
}
