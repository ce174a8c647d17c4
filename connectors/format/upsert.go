package format

import (
	"cmp"
	"sync"

	"github.com/millrace-db/millrace/connectors"
)

// outsideKey is the Include that hides a field from the decoder of keys.
const outsideKey = "mr_value"

// upsertMessages reads FORMAT UPSERT. The primary key always comes from a message's key and never from its value,
// because that is all that a tombstone has, and what a topic is partitioned and compacted by.
type upsertMessages struct {
	*envelope
	values, textKeys Messages
	encodedKeys      Keys
}

// NewUpsert returns the decoder of messages in FORMAT UPSERT, for an encoding that has NewMessages.
func NewUpsert(e *Encoding, c connectors.SourceConfig) (Messages, error) {
	u := &upsertMessages{envelope: newEnvelope(c)}
	values, keys := unwrapped(c), unwrapped(c)
	for i, f := range c.Fields {
		if f.Key {
			values.Fields[i].NotNull, values.Fields[i].Optional = false, true
		} else {
			keys.Fields[i].Include = outsideKey
		}
	}
	var err error
	if u.values, err = e.NewMessages(values); err == nil && e.NewKeys != nil {
		u.encodedKeys, err = e.NewKeys(keys)
	}
	if err != nil || len(u.keys) == 0 {
		return u, err
	}
	u.textKeys, err = newTextKeys(u.envelope, keys)
	return u, err
}

func newTextKeys(e *envelope, c connectors.SourceConfig) (Messages, error) {
	if c.Format.Encoding != "json" {
		c.Format = connectors.Format{Envelope: plainEnvelope, Encoding: "json"}
	}
	d, err := newPlainJSON(c)
	if err != nil {
		return nil, err
	}
	return textKeys{fields: d.fields, unwrappers: &sync.Pool{New: func() any { return newUnwrapper(e, d.fields) }}}, nil
}

// share is the keys or the values that one decoder reads, and the message that each came from.
type share struct {
	decoder  Messages
	messages []Message
	origins  []int32
}

// add takes text from the message with a number, of a total.
func (s *share) add(text []byte, origin, total int) {
	if s.messages == nil {
		s.messages, s.origins = make([]Message, 0, total-origin), make([]int32, 0, total-origin)
	}
	s.messages, s.origins = append(s.messages, Message{Value: text}), append(s.origins, int32(origin))
}

func (s *share) prepare() error {
	if len(s.messages) == 0 {
		return nil
	}
	return s.decoder.Prepare(s.messages)
}

// decode notes the row of each message in places, or else in problems why it has none.
func (s *share) decode(c *changes, wanted []bool, places []place, problems map[int32]string) (absent []int) {
	if len(s.messages) == 0 {
		return nil
	}
	d := s.decoder.Decode(s.messages, wanted)
	for row, start := range d.Starts {
		places[s.origins[start]] = place{d, row}
	}
	for _, f := range d.Faults {
		if f.Row < 0 {
			problems[s.origins[f.Start]] = f.Message
		} else {
			c.note(d, f)
		}
	}
	return d.Absent
}

func (u *upsertMessages) divide(messages []Message) (values, texts, encoded share) {
	values.decoder, texts.decoder, encoded.decoder = u.values, u.textKeys, u.encodedKeys.Messages
	for i, m := range messages {
		switch {
		case m.Key == nil:
			continue
		case len(u.keys) == 0:
		case encoded.decoder != nil && u.encodedKeys.Claims(m.Key):
			encoded.add(m.Key, i, len(messages))
		default:
			texts.add(m.Key, i, len(messages))
		}
		if len(m.Value) > 0 || m.Value != nil && u.encodedKeys.EmptyIsRow {
			values.add(m.Value, i, len(messages))
		}
	}
	return values, texts, encoded
}

func (u *upsertMessages) Prepare(messages []Message) error {
	values, _, encoded := u.divide(messages)
	return cmp.Or(values.prepare(), encoded.prepare())
}

func (u *upsertMessages) Decode(messages []Message, wanted []bool) *Decoded {
	c := u.newChanges(len(messages))
	values, texts, encoded := u.divide(messages)
	keyAt, valueAt := make([]place, len(messages)), make([]place, len(messages))
	badKeys, badValues := map[int32]string{}, map[int32]string{}
	keysOnly := u.withKeys(make([]bool, len(wanted)), true)
	texts.decode(c, keysOnly, keyAt, badKeys)
	encoded.decode(c, keysOnly, keyAt, badKeys)
	c.out.Absent = values.decode(c, u.withKeys(wanted, false), valueAt, badValues)
	for i, m := range messages {
		switch at := int32(i); {
		case m.Key == nil:
			c.reject(at, 0, "the record has no key, which FORMAT UPSERT needs")
		case badKeys[at] != "":
			c.reject(at, 0, unusableKey+badKeys[at])
		case badValues[at] != "":
			c.reject(at, 0, badValues[at])
		default:
			c.add(at, 0, change{key: keyAt[i], value: valueAt[i]})
		}
	}
	c.out.Ends = nil
	return c.finish(wanted)
}
