package kafka

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/sql/batch"
)

const (
	optionCodec              = "properties.compression.codec"
	optionTransactionTimeout = "properties.transaction.timeout.ms"
)

var sinkOptions = []connectors.Option{
	{Name: "topic", Required: true, Fixed: true, Doc: "Topic to write."},
	{Name: optionCodec, OneOf: []string{"none", "gzip", "snappy", "lz4", "zstd"}, Default: "none",
		Doc: "How to compress batches of messages."},
	{Name: optionTransactionTimeout, Default: "60000", Doc: "How long a transaction may last before Kafka aborts it."},
}

// limits say when a sink stops holding changes and sends them.
type limits struct {
	// A transaction ends with the epoch that takes it to enough bytes, or within an epoch at most bytes. So no epoch is
	// too long for memory or for the transaction timeout, which brokers cap: one that was would never be delivered.
	enough, most int
	// Each epoch of a keyed sink has a transaction to itself until a delivery has lasted this long. The sink is then
	// behind, and a transaction costs more than an epoch does, so it catches up by sending the net effect of many.
	separately time.Duration
}

var defaultLimits = limits{enough: 8 << 20, most: 64 << 20, separately: 500 * time.Millisecond}

// sink writes a topic exactly once. It holds changes until it has those of a transaction, and commits them together
// with their position, so no transaction stays open between its methods. What is written again up to the position that
// Kafka has is skipped.
type sink struct {
	config      connectors.SinkConfig
	messages    *encode.Messages
	destination destination
	limits      limits

	// written is the last row given to Write.
	written position
	held    pending
	// began is when the first row since Commit was written.
	began time.Time
}

func newSink(config connectors.SinkConfig) (connectors.Sink, error) {
	topic := config.Options["topic"]
	if err := checkOptions(config.Options); err != nil {
		return nil, err
	}
	s := &sink{config: config, limits: defaultLimits}
	s.destination = destination{
		options: config.Options, topic: topic, id: "millrace-sink-" + config.Identity, instance: rand.Text(),
		abortTimeout: time.Second,
	}
	if err := s.destination.codec.UnmarshalText([]byte(config.Options[optionCodec])); err != nil {
		return nil, err
	}
	timeout, err := strconv.ParseInt(config.Options[optionTransactionTimeout], 10, 32)
	if s.destination.timeout = time.Duration(timeout) * time.Millisecond; err != nil || timeout < 1 {
		return nil, connectors.InvalidOption(optionTransactionTimeout, config.Options[optionTransactionTimeout],
			"Give a positive number of milliseconds.")
	}
	encoding, err := encodings.Find(config.Format.Encoding)
	if err != nil {
		return nil, err
	}
	if s.messages, err = encode.NewMessages(config, encoding, topic); err != nil {
		return nil, err
	}
	if config.Format.Envelope != "plain" {
		s.held.key = config.Key
	}
	return s, nil
}

func (s *sink) Open(ctx context.Context, state []byte) error {
	s.written, s.began = position{}, time.Time{}
	delivered, err := parsePosition(state)
	if err == nil {
		err = s.destination.open(ctx, delivered, state == nil)
	}
	if err == nil {
		err = s.messages.Open()
	}
	if err != nil {
		s.destination.close()
	}
	return err
}

// Recorded implements connectors.Recording.
func (s *sink) Recorded() uint64 { return s.destination.delivered.epoch }

// Shortfall implements connectors.Audited.
func (s *sink) Shortfall() (string, error) {
	switch d := &s.destination; {
	case !d.marked.before(d.delivered):
		return "", nil
	case d.marked == position{}:
		return fmt.Sprintf("consumer group %q has no offset, so this is another cluster or the offset has expired", d.id), nil
	default:
		return fmt.Sprintf("it ends in epoch %d, but was sent epoch %d", d.marked.epoch, d.delivered.epoch), nil
	}
}

// IsBlank implements connectors.Keyed.
func (s *sink) IsBlank() (bool, error) { return s.destination.isUnwritten() }

func (s *sink) Write(epoch uint64, changes *batch.Batch) error {
	if s.began.IsZero() {
		s.began = time.Now()
	}
	if epoch != s.written.epoch {
		if s.held.bytes >= s.limits.enough || s.held.key != nil && time.Since(s.began) < s.limits.separately {
			if err := s.flush(); err != nil {
				return err
			}
		}
		s.written = position{epoch: epoch}
	}
	rows := batch.AllRows(changes.Len())
	repeated := s.destination.delivered.rowsAfter(s.written, len(rows))
	s.written.rows += uint64(len(rows))
	if repeated < len(rows) {
		s.held.add(epoch, changes.Keep(rows[repeated:]))
	}
	if s.held.bytes >= s.limits.most {
		return s.flush()
	}
	return nil
}

// flush sends what is held in one transaction.
func (s *sink) flush() error {
	parts := s.held.take()
	if len(parts) == 0 {
		return nil
	}
	return s.destination.transact(s.written, func(w *topicWriter) error {
		for _, part := range parts {
			if err := s.messages.Encode(part.epoch, part.changes, w.add); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *sink) Commit() ([]byte, error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	s.began = time.Time{}
	return s.destination.delivered.bytes(), nil
}

func (s *sink) Close() error {
	s.held = pending{key: s.held.key}
	s.destination.close()
	return nil
}
