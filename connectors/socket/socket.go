// Package socket reads and writes lines over TCP, as the side that connects. The other side acknowledges nothing and
// keeps no position, so what is in flight when a connection ends is lost.
//
// Nothing connects merely to check: a listener such as nc -l takes one connection, and would spend it on that.
package socket

import (
	"context"
	"net"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	optionHost    = "host"
	optionPort    = "port"
	optionMaxLine = "max_line_size"

	dialTimeout = 10 * time.Second
)

// Connector declares the socket connector.
var Connector = connectors.Spec{
	Name: "socket",
	Doc:  "Lines to or from a program that listens on a TCP port.",
	SourceOptions: []connectors.Option{
		{Name: optionMaxLine, Default: "1MiB", Doc: "A longer line is rejected. It can be up to 16MiB."},
	},
	ConnectionOptions: []connectors.Option{
		{Name: optionHost, Required: true, Address: true, Doc: "The name or address to connect to."},
		{Name: optionPort, Required: true, Address: true, Doc: "Its port."},
	},
	Formatted: true,
	Fleeting:  true,
	NewSource: newSource,
	NewSink:   newSink,
}

func addressIn(options map[string]string) (string, error) {
	if port, err := strconv.ParseUint(options[optionPort], 10, 16); err != nil || port == 0 {
		return "", connectors.InvalidOption(optionPort, options[optionPort], "Give a number from 1 to 65535.")
	}
	return net.JoinHostPort(options[optionHost], options[optionPort]), nil
}

// dial returns a connection that is closed when its context ends.
func dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, failure(err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

func failure(err error) error {
	return pgerr.New(pgerr.ConnectionFailure, "the socket failed: %v", err)
}
