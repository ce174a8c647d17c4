package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
)

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 30 * time.Second
	// Retries begin at the one interval and double up to the other.
	minBackoff, maxBackoff = 10 * time.Millisecond, 500 * time.Millisecond
)

// cluster is a pool of connections to the brokers of one Kafka cluster. It is safe for concurrent use.
type cluster struct {
	options   map[string]string
	bootstrap net.Addr
	secure    bool
	transport *kafkago.Transport
	// offers has the *kmsg.ApiVersionsResponse of each broker that has been asked.
	offers sync.Map
	// open lasts until close.
	open   context.Context
	cancel context.CancelFunc
}

// newCluster checks the connection's options, and touches nothing outside. Requests that go to a partition's leader can
// be routed only for the topic in the options.
func newCluster(options map[string]string) (*cluster, error) {
	servers, err := bootstrapServers(options)
	if err != nil {
		return nil, err
	}
	if options, err = withProtocol(options); err != nil {
		return nil, err
	}
	mechanism, err := saslMechanism(options)
	if err != nil {
		return nil, err
	}
	c := &cluster{options: options, bootstrap: kafkago.TCP(servers...)}
	if c.secure, err = usesLayer(options, "SSL"); err != nil {
		return nil, err
	}
	c.open, c.cancel = context.WithCancel(context.Background())
	c.transport = &kafkago.Transport{
		Context: c.open, Dial: c.dial, DialTimeout: dialTimeout, SASL: mechanism,
		ClientID:       cmp.Or(options[optionClientID], "millrace"),
		MetadataTopics: strings.Fields(options["topic"]), // never nil, which would ask for every topic
	}
	return c, nil
}

// close ends every request and connection at once.
func (c *cluster) close() {
	c.cancel()
	c.transport.CloseIdleConnections()
}

// roundTrip sends a request to the broker that it is for. It does not look at the error codes in the response.
func (c *cluster) roundTrip(ctx context.Context, request protocol.Message) (protocol.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	if err := cmp.Or(c.open.Err(), ctx.Err()); err != nil {
		return nil, c.explain(err)
	}
	response, err := c.transport.RoundTrip(ctx, c.bootstrap, request)
	return response, c.explain(err)
}

// forget drops the connections, and with them what is known of leaders, which the transport otherwise keeps for
// seconds. Requests under way go on.
func (c *cluster) forget() {
	c.transport.CloseIdleConnections()
	c.offers.Clear()
}

// retry calls attempt until it succeeds, fails for good, or has been failing for longer than patience.
func (c *cluster) retry(ctx context.Context, patience time.Duration, attempt func() error) error {
	deadline := time.Now().Add(patience)
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err
		}
		c.forget()
		if !retriable(err) || time.Now().After(deadline) || c.open.Err() != nil || !pause(ctx, backoff) {
			return err
		}
	}
}

// pause waits for a while, and reports whether the context lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (c *cluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	tcp, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn := &brokerConn{Conn: tcp, detach: context.AfterFunc(c.open, func() { tcp.Close() })}
	if c.secure {
		if err := conn.handshake(ctx, c.options, address); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

// brokerConn is a connection that closes with its cluster, and refuses a peer that is no broker.
type brokerConn struct {
	net.Conn
	detach  func() bool
	greeted bool
	// authenticating says that the last request held credentials.
	authenticating bool
}

var (
	errWantsTLS  = errors.New("the broker expects TLS")
	errNotBroker = errors.New("what answers is not a Kafka broker")
)

// handshakeError is a failure to set up TLS.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

func (b *brokerConn) handshake(ctx context.Context, options map[string]string, address string) error {
	host, _, _ := net.SplitHostPort(address)
	config, err := tlsConfig(options, host)
	if err != nil {
		return err
	}
	secured := tls.Client(b.Conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return handshakeError{err}
	}
	b.Conn = secured
	return nil
}

// Read checks the first byte of the first response, the top of a small length. The transport would take the text of
// another protocol for lengths, and allocate them.
func (b *brokerConn) Read(p []byte) (int, error) {
	const tlsAlert = 0x15
	n, err := b.Conn.Read(p)
	if errors.Is(err, io.EOF) && b.authenticating { // which is how some brokers say no
		return n, kafkago.SASLAuthenticationFailed
	}
	if n == 0 || b.greeted {
		return n, err
	}
	if b.greeted = p[0] == 0; b.greeted {
		return n, err
	}
	b.Close() // or the transport would wait for the rest
	if p[0] == tlsAlert {
		return 0, errWantsTLS
	}
	return 0, errNotBroker
}

func (b *brokerConn) Write(p []byte) (int, error) {
	b.authenticating = len(p) >= 6 && int(binary.BigEndian.Uint32(p)) == len(p)-4 &&
		protocol.ApiKey(binary.BigEndian.Uint16(p[4:])) == protocol.SaslAuthenticate
	return b.Conn.Write(p)
}

func (b *brokerConn) Close() error {
	b.detach()
	return b.Conn.Close()
}
