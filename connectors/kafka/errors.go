package kafka

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// failure is an error as the user sees it, together with its cause. Both are found by errors.As.
type failure struct {
	shown *pgerr.Error
	cause error
}

func (f *failure) Error() string   { return f.shown.Error() }
func (f *failure) Unwrap() []error { return []error{f.shown, f.cause} }

// refusal returns the error for a code in a response, which is nil for 0. errors.Is finds its kafkago.Error.
func (c *cluster) refusal(code int16) error {
	if code == 0 {
		return nil
	}
	return c.explain(kafkago.Error(code))
}

// explain words an error for the user, unless it is nil or has been worded.
func (c *cluster) explain(err error) error {
	if _, worded := errors.AsType[*pgerr.Error](err); err == nil || worded {
		return err
	}
	if code, ok := errors.AsType[kafkago.Error](err); ok {
		// Only the code is kept: a broker's own words may quote what it was sent.
		return &failure{c.explainCode(code), code}
	}
	return &failure{c.explainConnection(err), err}
}

func (c *cluster) explainCode(code kafkago.Error) *pgerr.Error {
	topic := c.options["topic"]
	switch code {
	case kafkago.SASLAuthenticationFailed:
		return pgerr.New(pgerr.InvalidPassword, "Kafka at %s refused the user name or password", c.bootstrap).
			Hintf("Check %s, %s and %s.", optionUsername, optionPassword, optionMechanism)
	case kafkago.UnsupportedSASLMechanism, kafkago.IllegalSASLState:
		return pgerr.New(pgerr.InvalidAuthorization, "Kafka at %s does not offer this SASL mechanism", c.bootstrap).
			Hintf("Check %s and %s.", optionMechanism, optionProtocol)
	case kafkago.UnknownTopicOrPartition:
		return pgerr.New(pgerr.UndefinedObject, "Kafka topic %q does not exist", topic).Hintf("Create the topic first.")
	case kafkago.InvalidTopic:
		return pgerr.New(pgerr.InvalidParameterValue, "%q is not a valid name for a Kafka topic", topic)
	case kafkago.TopicAuthorizationFailed:
		return pgerr.New(pgerr.InsufficientPrivilege, "not authorized to use Kafka topic %q", topic).
			Hintf("A source needs the ACLs Describe and Read on its topic, and a sink needs Write as well.")
	case kafkago.GroupAuthorizationFailed, kafkago.TransactionalIDAuthorizationFailed, kafkago.ClusterAuthorizationFailed:
		return pgerr.New(pgerr.InsufficientPrivilege, "not authorized by Kafka at %s: %s", c.bootstrap, code.Title())
	}
	return pgerr.New(pgerr.IOError, "Kafka at %s answered with error %d: %s", c.bootstrap, int(code), code.Title()).
		Detailf("%s", code.Description())
}

func (c *cluster) explainConnection(err error) *pgerr.Error {
	network, _ := errors.AsType[*net.OpError](err)
	_, inHandshake := errors.AsType[handshakeError](err)
	switch {
	case inHandshake || network != nil && network.Op == "remote error":
		return pgerr.New(pgerr.ConnectionFailure, "TLS with Kafka at %s failed: %v", c.bootstrap, err).
			Hintf("Check that the port speaks TLS, and check %s.location and the client's certificate.", optionCA)
	case errors.Is(err, errWantsTLS):
		return pgerr.New(pgerr.ConnectionFailure, "Kafka at %s expects TLS", c.bootstrap).
			Hintf("Set %s to SSL or SASL_SSL.", optionProtocol)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return pgerr.New(pgerr.ConnectionFailure, "Kafka at %s closed the connection", c.bootstrap).
			Hintf("If the broker is up, it may expect TLS or SASL: check %s.", optionProtocol)
	case errors.Is(err, context.DeadlineExceeded):
		return pgerr.New(pgerr.ConnectionFailure, "could not reach Kafka at %s: it did not answer in time", c.bootstrap)
	}
	return pgerr.New(pgerr.ConnectionFailure, "could not reach Kafka at %s: %v", c.bootstrap, err).
		Hintf("Check %s, and that the addresses which the brokers advertise can be reached from the server.", optionServer)
}

// retriable reports whether the same request may succeed soon: the connection failed, or the protocol says so.
func retriable(err error) bool {
	code, refused := errors.AsType[kafkago.Error](err)
	if !refused {
		return pgerr.Is(err, pgerr.ConnectionFailure)
	}
	switch code {
	case kafkago.BrokerNotAvailable, kafkago.ReplicaNotAvailable, kafkago.ConcurrentTransactions:
		return true
	}
	return code.Temporary()
}
