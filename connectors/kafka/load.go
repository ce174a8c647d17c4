package kafka

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/internal/fault"
)

const (
	// readAheadBytes is shared among the partitions that have something to read, but each gets at least minLoadBytes.
	readAheadBytes, minLoadBytes = 32 << 20, 64 << 10
	// maxFetches bounds the fetches under way, each of which takes a connection.
	maxFetches = 8
	// fetchWait is for records that are known to exist, but that the broker has to bring from remote storage.
	fetchWait = 500 * time.Millisecond
	// maxChunkRecords bounds a chunk of tiny records.
	maxChunkRecords = 8192
)

// load is the reading, in the background, of some records of a partition: those from one offset that come before
// another, or as many of them as make maxBytes.
type load struct {
	pass         *pass
	partition    int32
	from, before int64
	maxBytes     int

	// What follows may be read once done is closed.
	done   chan struct{}
	chunks []*records
	// reached is the offset to go on from, and rest, unless it is nil, what has been fetched beyond it.
	reached int64
	rest    *batches
	err     error
}

// fetch completes loads that have one leader.
func (p *pass) fetch(f fetch, loads []*load) {
	p.fetching <- struct{}{}
	var answers []fetched
	if err := fault.Call("a fetch", func() error { answers = f.send(p.ctx, p.cluster, loads); return nil }); err != nil {
		answers = slices.Repeat([]fetched{{err: err}}, len(loads))
	}
	<-p.fetching
	for i, l := range loads {
		switch answer := answers[i]; {
		case answer.err != nil:
			l.err = answer.err
			close(l.done)
		case answer.batches.nextSize() == 0 && len(loads) > 1:
			// Its first batch is larger than its share. Only the first partition of a response may exceed that.
			answer.batches.buffer.release()
			go p.fetch(f, []*load{l})
		default:
			go l.read(answer.batches)
		}
	}
}

// read completes the load from fetched batches.
func (l *load) read(b *batches) {
	defer close(l.done)
	defer fault.Contain("reading a batch of records", &l.err)
	var batch kmsg.RecordBatch
	for size := 0; size < l.maxBytes && l.reached < l.before && b.nextSize() > 0; {
		committed, err := b.next(&batch)
		if err != nil {
			l.err = l.pass.cluster.explain(err)
			return
		}
		if committed && endOf(&batch) > l.reached && batch.FirstOffset < l.before {
			size += l.readBatch(b, &batch)
		}
		l.reached = max(l.reached, min(endOf(&batch), l.before))
	}
	if l.reached < l.before && b.nextSize() > 0 {
		l.rest = b
	} else {
		b.buffer.release()
	}
	l.err = l.finish()
}

// readBatch adds a batch's records to the chunks, and returns their size. The batch has passed its checksum, so if it
// cannot be read its producer is at fault, and to fetch it again would only stall the partition.
func (l *load) readBatch(b *batches, batch *kmsg.RecordBatch) int {
	data, memory, err := b.open(batch)
	defer memory.release()
	rest := data
	for err == nil && len(rest) > 0 && l.reached < l.before {
		rest, err = l.fill(l.openChunk(memory), rest, batch)
	}
	if err != nil && l.reached < min(endOf(batch), l.before) {
		chunk, first := l.openChunk(memory), max(l.reached, batch.FirstOffset)
		chunk.reject(first, fmt.Sprintf("the batch of records up to offset %d cannot be read: %v", endOf(batch)-1, err))
	}
	return len(data)
}

// fill moves records to a chunk until it is full, and returns the rest.
func (l *load) fill(chunk *records, data []byte, batch *kmsg.RecordBatch) ([]byte, error) {
	var r record
	if cap(chunk.messages) == 0 {
		chunk.reserve(len(data)/int(batch.NumRecords), l.before-l.reached)
	}
	for len(data) > 0 && !chunk.isFull() {
		size := r.read(data, batch)
		switch {
		case size == 0:
			return nil, errMalformed
		case r.offset >= l.before:
			l.reached = l.before
			return nil, nil
		case r.offset >= l.reached:
			chunk.messages, chunk.stamps = append(chunk.messages, r.Message), append(chunk.stamps, r.stamp)
			if l.pass.wantsHeaders {
				chunk.headers = append(chunk.headers, r.headers)
			}
			chunk.size, chunk.end, l.reached = chunk.size+size, r.offset+1, r.offset+1
		}
		data = data[size:]
	}
	return data, nil
}

// openChunk returns a chunk that has room, and that holds a buffer.
func (l *load) openChunk(memory *buffer) *records {
	if len(l.chunks) == 0 || l.chunks[len(l.chunks)-1].isFull() {
		l.chunks = append(l.chunks, newRecords(l.pass, l.partition, l.reached))
	}
	chunk := l.chunks[len(l.chunks)-1]
	if n := len(chunk.buffers); n == 0 || chunk.buffers[n-1] != memory {
		chunk.buffers = append(chunk.buffers, memory.hold())
	}
	return chunk
}

// finish readies the chunks for decoding, and takes the last one past any offsets that hold no record.
func (l *load) finish() error {
	if len(l.chunks) == 0 && l.reached > l.from {
		l.chunks = append(l.chunks, newRecords(l.pass, l.partition, l.reached))
	}
	for i, chunk := range l.chunks {
		if i == len(l.chunks)-1 {
			chunk.end = l.reached
		}
		if err := l.pass.decoder.Prepare(chunk.messages); err != nil {
			return err
		}
	}
	return nil
}
