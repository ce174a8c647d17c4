package format

import (
	"bytes"
	"testing"
)

func TestMessagesAreNotAllocatedFor(t *testing.T) {
	for e, layout := range map[*Encoding]string{&JSON: jsonBid, &CSV: csvBid} {
		var messages []Message
		for line := range bytes.Lines(bids(layout)[0]) {
			messages = append(messages, Message{Value: line})
		}
		decoder, err := e.NewMessages(config(e.Name, bidFields, nil))
		if err != nil {
			t.Fatal(err)
		}
		var d *Decoded
		allocations := testing.AllocsPerRun(5, func() { d = decoder.Decode(messages, all(bidFields)) })
		if d.Rows != len(messages) || int(d.Starts[d.Rows-1]) != d.Rows-1 || int(allocations) > len(messages)/10 {
			t.Errorf("%s: %d messages gave %d rows in %v allocations", e.Name, len(messages), d.Rows, allocations)
		}
	}
}
