package types

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Inet is a host's address and the length of its network's prefix. It is a stored format, whose bytes sort as
// PostgreSQL sorts addresses: the bytes in an address, the network, the prefix's length, and the address.
type Inet string

// NewInet returns the value for an address within a network.
func NewInet(p netip.Prefix) Inet {
	address := p.Addr().AsSlice()
	stored := append([]byte{byte(len(address))}, p.Masked().Addr().AsSlice()...)
	return Inet(append(append(stored, byte(p.Bits())), address...))
}

// HostInet returns the value for an address alone.
func HostInet(address netip.Addr) Inet { return NewInet(netip.PrefixFrom(address, address.BitLen())) }

// ParseInet reads an IPv4 or IPv6 address, and perhaps a slash and the length of a prefix.
func ParseInet(text string) (Inet, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return NewInet(prefix), nil
	}
	if address, err := netip.ParseAddr(text); err == nil && !strings.Contains(text, "%") {
		return HostInet(address), nil
	}
	return "", pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type inet: "%s"`, text)
}

// Prefix returns the address and the length.
func (n Inet) Prefix() netip.Prefix {
	size := int(n[0])
	address, _ := netip.AddrFromSlice([]byte(n[size+2:]))
	return netip.PrefixFrom(address, int(n[size+1]))
}

// AppendText appends the address, and the length unless that is all of it.
func (n Inet) AppendText(dst []byte) []byte {
	p := n.Prefix()
	if dst = p.Addr().AppendTo(dst); p.IsSingleIP() {
		return dst
	}
	return strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
}
