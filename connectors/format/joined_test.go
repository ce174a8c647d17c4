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

func BenchmarkMessages(b *testing.B) {
	const columns = "auction:int8:key bidder:int8 price:int8 channel:text url:text date_time:timestamp extra:text"
	for _, c := range []struct{ envelope, before, after string }{
		{plainEnvelope, "", ""},
		{upsertEnvelope, "", ""},
		{debeziumEnvelope, `{"before":null,"after":`, `,"source":{"connector":"postgresql"},"op":"c"}`},
	} {
		b.Run(c.envelope, func(b *testing.B) {
			var messages []Message
			chunk := bids(jsonBid)[0]
			for line := range bytes.Lines(chunk) {
				value := c.before + string(bytes.TrimSpace(line)) + c.after
				messages = append(messages, Message{Key: []byte(`{"auction":1}`), Value: []byte(value)})
			}
			source := tableConfig(c.envelope, "json", columns)
			decoder, err := newMessages(source)
			if err != nil {
				b.Fatal(err)
			}
			overChunks(b, [][]byte{chunk}, func([]byte) { decoder.Decode(messages, all(source.Fields)) })
		})
	}
}
