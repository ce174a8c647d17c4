package kafka

import (
	"context"
	"errors"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// A sink rides out faults for so long before it reports them. Its driver then tries again.
const openPatience, sendPatience = 2 * time.Second, 5 * time.Second

// destination is a topic, and the marker in which Kafka keeps how far a sink has written it.
//
// Whenever the fate of a transaction is in doubt, it starts a new producer. That settles the old one's transaction one
// way or the other, and makes brokers refuse any of its requests that are still on their way. The marker then tells
// which way.
type destination struct {
	options map[string]string
	topic   string
	// id is both the transactional id, and the consumer group whose offset is the marker.
	id string
	// instance tells this run of the sink from others.
	instance string
	codec    compress.Compression
	timeout  time.Duration
	// abortTimeout is how long an abort is waited for, and a fifth of it if the sink is being stopped.
	abortTimeout time.Duration

	// ctx and cluster last from open to close.
	ctx     context.Context
	cluster *cluster
	// producer is nil when the next transaction needs a new one.
	producer  *producer
	delivered position
	// marked is what Kafka had when the last producer started.
	marked position
	// inherited is the marker that this instance found when it first started a producer.
	inherited *marker
}

// open connects, and fences any other instance. Kafka has at least what the driver knows to be delivered, even if the
// marker has expired. A new sink lets the brokers create its topic.
func (d *destination) open(ctx context.Context, delivered position, isNew bool) (err error) {
	if d.cluster, err = newCluster(d.options); err != nil {
		return err
	}
	d.ctx, d.delivered = ctx, delivered
	return d.cluster.retry(d.ctx, openPatience, func() error {
		if isNew {
			if err := d.invite(); err != nil {
				return err
			}
		}
		return d.startProducer()
	})
}

func (d *destination) close() {
	if d.cluster != nil {
		d.cluster.close()
	}
	d.cluster, d.producer = nil, nil
}

func (d *destination) startProducer() error {
	p := newProducer(d)
	if err := p.writer.refresh(); err != nil {
		return err
	}
	if d.inherited != nil { // an instance that has been replaced must not fence its successor
		if _, err := d.ownMarker(p, false); err != nil {
			return err
		}
	}
	if err := p.start(); err != nil {
		return err
	}
	m, err := d.ownMarker(p, true)
	if err != nil {
		return err
	}
	if d.inherited == nil {
		d.inherited = &m
	}
	if d.delivered.before(m.position) {
		d.delivered = m.position
	}
	d.producer, d.marked = p, m.position
	return nil
}

// ownMarker reads the marker, and fails if another instance has written it since this one began. Being fenced is no
// proof of that: brokers say the same of a transaction that has timed out.
func (d *destination) ownMarker(p *producer, stable bool) (marker, error) {
	m, err := p.readMarker(stable)
	if err != nil || d.inherited == nil || m == *d.inherited || m == (marker{}) || m.instance == d.instance {
		return m, err
	}
	return m, pgerr.New(pgerr.ObjectInUse, "a newer instance of this sink is writing to Kafka topic %q", d.topic).
		Hintf("Another server runs on a copy of this data folder. Stop one of them, and restart this one if it is to go on.")
}

// transact commits the messages that write adds, together with the position that they lead to. It may call write again.
func (d *destination) transact(to position, write func(*topicWriter) error) error {
	deadline := time.Now().Add(sendPatience)
	for attempt := 0; ; attempt++ {
		began := time.Now()
		err := d.attempt(to, write)
		if err == nil {
			return nil
		}
		if d.producer != nil && !endsProducer(err) {
			d.producer.abandon()
		}
		d.producer = nil
		switch {
		case endsProducer(err) && time.Since(began) >= d.timeout:
			return pgerr.New(pgerr.IOError, "a transaction on Kafka topic %q outlasted its timeout of %v", d.topic, d.timeout).
				Hintf("Raise %s.", optionTransactionTimeout)
		case !endsProducer(err) && !retriable(err), time.Now().After(deadline):
			return err
		}
		d.cluster.forget()
		if !pause(d.ctx, min(time.Duration(attempt)*minBackoff, maxBackoff)) {
			return err
		}
	}
}

func (d *destination) attempt(to position, write func(*topicWriter) error) error {
	if d.producer == nil {
		if err := d.startProducer(); err != nil || !d.delivered.before(to) {
			return err
		}
	}
	if err := d.producer.writer.send(write); err != nil {
		return err
	}
	if err := d.producer.commit(marker{to, d.instance}); err != nil {
		return err
	}
	d.delivered = to
	return nil
}

// endsProducer reports whether brokers will have no more of a producer, though they would of a new one.
func endsProducer(err error) bool {
	const transactionAbortable = 120
	switch code, _ := errors.AsType[kafkago.Error](err); code {
	case kafkago.ProducerFenced, kafkago.InvalidProducerEpoch, kafkago.InvalidProducerIDMapping, kafkago.UnknownProducerId,
		kafkago.OutOfOrderSequenceNumber, kafkago.InvalidTransactionState, transactionAbortable:
		return true
	}
	return false
}

// invite asks about the topic in the way that makes brokers create it, if they are set to.
func (d *destination) invite() error {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &d.topic}}, AllowAutoTopicCreation: true}
	_, err := ask[*kmsg.MetadataResponse](d.ctx, d.cluster, negotiated(request, anyBroker))
	return err
}

// isUnwritten reports whether the topic has never had a message.
func (d *destination) isUnwritten() (unwritten bool, _ error) {
	w := d.producer.writer
	err := d.cluster.retry(d.ctx, openPatience, func() (err error) {
		if err = w.refresh(); err == nil {
			unwritten, err = w.endsAtZero()
		}
		return err
	})
	return unwritten, err
}

func negotiated(body kmsg.Request, broker int32) *rawRequest {
	return &rawRequest{body: body, broker: broker, negotiated: true}
}
