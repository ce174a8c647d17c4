package format

import (
	"bytes"
	"slices"
	"sync"
)

// TombstoneFault is why FORMAT PLAIN rejects a message that has no value.
const TombstoneFault = "the message is a tombstone, which has no value. To let it delete a row, use FORMAT UPSERT."

const emptyFault = "the message is empty"

// joined is some messages copied into one chunk, with a newline after each. That
// lets messages share the scanners and conversions of files.
type joined struct {
	data []byte
	// starts has each message's offset, and then the end of the last one's newline.
	starts []int32
}

var joins = sync.Pool{New: func() any { return new(joined) }}

func newJoined() *joined {
	j := joins.Get().(*joined)
	j.data, j.starts = j.data[:0], append(j.starts[:0], 0)
	return j
}

// add appends a message, without any byte-order mark or line ending of its own.
func (j *joined) add(text []byte) {
	if len(text) > 0 && text[0] == byteOrderMark[0] {
		text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	}
	for len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	j.data = append(append(j.data, text...), '\n')
	j.starts = append(j.starts, int32(len(j.data)))
}

func (j *joined) bounds(message int) (start, end int) {
	return int(j.starts[message]), int(j.starts[message+1]) - 1
}

// finish makes what was decoded from the chunk count messages instead of bytes. The chunk must not be used again.
func (j *joined) finish(d *Decoded) *Decoded {
	message := int32(0)
	for row, start := range d.Starts {
		for j.starts[message] < start {
			message++
		}
		d.Starts[row] = message
	}
	for i := range d.Faults {
		n, _ := slices.BinarySearch(j.starts, d.Faults[i].Start)
		d.Faults[i].Start, d.Faults[i].End = int32(n), 0
	}
	d.Ends = nil
	joins.Put(j)
	return d
}

func joinValues(messages []Message) *joined {
	j := newJoined()
	for i := range messages {
		j.add(messages[i].Value)
	}
	return j
}

// explainBlank words the fault for a message with nothing in it.
func explainBlank(m Message) string {
	if m.Value == nil {
		return TombstoneFault
	}
	return emptyFault
}

// selfContained is part of the Messages that need nothing from outside.
type selfContained struct{}

func (selfContained) Prepare([]Message) error { return nil }
