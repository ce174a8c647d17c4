package kafkatest

import (
	"bytes"
	"net"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Lossy is a network that can lose a broker's answer, which leaves a client unsure whether its request was carried out.
// It is safe for concurrent use.
type Lossy struct{ armed atomic.Bool }

// Option puts a cluster on the network, as one of Config.Extra.
func (l *Lossy) Option() kfake.Opt {
	return kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := listen(network, address)
		return lossyListener{listener, l}, err
	})
}

// LoseNextAnswer closes the connection on which a broker next writes to the connector. Other clients are spared.
func (l *Lossy) LoseNextAnswer() { l.armed.Store(true) }

type lossyListener struct {
	net.Listener
	network *Lossy
}

func (l lossyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &lossyConn{Conn: conn, network: l.network}, err
}

type lossyConn struct {
	net.Conn
	network *Lossy
	// exposed says that a request has had the connector's client id.
	exposed atomic.Bool
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.exposed.Load() && bytes.Contains(p[:n], []byte("\x08millrace")) {
		c.exposed.Store(true)
	}
	return n, err
}

func (c *lossyConn) Write(p []byte) (int, error) {
	if c.exposed.Load() && c.network.armed.Swap(false) {
		c.Close()
	}
	return c.Conn.Write(p)
}
