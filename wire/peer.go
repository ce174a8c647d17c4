package wire

import (
	"net"
	"net/netip"
	"strconv"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/engine/settings"
)

var _ engine.Peer = (*conn)(nil)

// Address implements engine.Peer. It is not valid, and so not loopback, unless the connection is TCP.
func (c *conn) Address() netip.AddrPort {
	if tcp, ok := c.raw.RemoteAddr().(*net.TCPAddr); ok {
		return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap().WithZone(""), tcp.AddrPort().Port())
	}
	return netip.AddrPort{}
}

// Interrupt implements engine.Peer.
func (c *conn) Interrupt() {
	if cancel := c.running.Load(); cancel != nil {
		(*cancel)()
	}
}

// Terminate implements engine.Peer.
func (c *conn) Terminate() { c.hangUp(errShutdown) }

// ServerSettings implements engine.Peer.
func (c *conn) ServerSettings() map[string]string {
	limits := c.server.census.Limits
	return map[string]string{
		settings.MaxConnections:        strconv.Itoa(limits.Connections),
		settings.ReservedConnections:   strconv.Itoa(limits.Reserved),
		settings.AuthenticationTimeout: settings.DurationText(limits.AuthenticationTimeout),
		settings.SSL:                   settings.OnOff(c.server.Certificate != nil),
	}
}
