package wire

import (
	"crypto/tls"
	"crypto/x509"

	"github.com/xdg-go/scram"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var errPlaintext = pgerr.New(pgerr.InvalidAuthorization, "the server accepts only connections that use TLS").
	Hintf("Connect with sslmode=require, or better, sslmode=verify-full.")

// encrypt answers a request for TLS.
func (c *conn) encrypt() error {
	if c.server.Certificate == nil {
		return c.decline()
	}
	// Anyone on the path could have put these bytes there, and they would pass for the client's.
	if c.early.Buffered() > 0 {
		return violation("received unencrypted data after SSL request")
	}
	c.out = append(c.out, 'S')
	c.flush()
	secured := tls.Server(c.raw, &tls.Config{
		Certificates: []tls.Certificate{*c.server.Certificate}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true,
	})
	c.socket = secured
	c.early.Reset(secured)
	if err := secured.Handshake(); err != nil {
		c.server.Logger.Warn("a TLS handshake failed", "client", c.Address().String(), "error", err)
		return errGone
	}
	return nil
}

// decline refuses a kind of encryption. The client may go on without.
func (c *conn) decline() error {
	c.out = append(c.out, 'N')
	c.flush()
	return c.ended()
}

func (c *conn) isEncrypted() bool { return c.socket != c.raw }

// channelBinding is empty without TLS, or if the certificate's signature names no hash, as with Ed25519.
func (c *conn) channelBinding() (binding scram.ChannelBinding) {
	if c.isEncrypted() {
		own := &tls.ConnectionState{PeerCertificates: []*x509.Certificate{c.server.Certificate.Leaf}}
		binding, _ = scram.NewTLSServerEndpointBinding(own)
	}
	return binding
}
