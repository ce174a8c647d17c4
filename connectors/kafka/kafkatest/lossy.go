package kafkatest

import (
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

// LoseNextAnswer closes the connection on which a broker next writes.
func (l *Lossy) LoseNextAnswer() { l.armed.Store(true) }

type lossyListener struct {
	net.Listener
	network *Lossy
}

func (l lossyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return lossyConn{conn, l.network}, err
}

type lossyConn struct {
	net.Conn
	network *Lossy
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.network.armed.Swap(false) {
		c.Close()
	}
	return c.Conn.Write(p)
}
