package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/millrace-db/millrace/wire"
)

// clientFlags say how SQL clients may connect.
type clientFlags struct {
	certificateFile, keyFile string
	requireTLS               bool
	limits                   wire.Limits
}

func (c *clientFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.certificateFile, "tls-cert", "", "offer SQL clients TLS, with the certificate chain in `FILE`")
	flags.StringVar(&c.keyFile, "tls-key", "", "read the certificate's private key from `FILE`")
	flags.BoolVar(&c.requireTLS, "tls-required", false, "refuse SQL clients that do not use TLS")
	l, d := &c.limits, wire.DefaultLimits
	addFlag(flags, &l.Connections, countFrom(1), "max-connections", strconv.Itoa(d.Connections),
		"serve at most `N` SQL clients")
	addFlag(flags, &l.Reserved, countFrom(0), "reserved-connections", strconv.Itoa(d.Reserved),
		"keep `N` of those places for superusers")
	addFlag(flags, &l.Pending, countFrom(1), "max-pending-connections", strconv.Itoa(d.Pending),
		"let at most `N` connections wait to log in")
	addFlag(flags, &l.AuthenticationTimeout, parseLoginTime, "authentication-timeout", d.AuthenticationTimeout.String(),
		"give a client `DURATION` to log in")
	addFlag(flags, &l.MessageSize, parseMessageSize, "max-message-size", humanize.IBytes(uint64(d.MessageSize)),
		"refuse a message from a client that is over `SIZE`")
}

// server returns one that lacks only its engine and logger.
func (c *clientFlags) server() (*wire.Server, error) {
	s := &wire.Server{Limits: c.limits, RequireTLS: c.requireTLS}
	switch {
	case c.limits.Reserved >= c.limits.Connections:
		return nil, errors.New("--reserved-connections must be less than --max-connections")
	case c.certificateFile == "" && c.keyFile == "" && !c.requireTLS:
		return s, nil
	case c.certificateFile == "" || c.keyFile == "":
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(c.certificateFile, c.keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate: %w", err)
	}
	s.Certificate = &certificate
	return s, nil
}

func countFrom(least int) func(string) (int, error) {
	const most = 1<<18 - 1 // as in PostgreSQL
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("use a number from %d to %d", least, most)
		}
		return n, nil
	}
}

func parseLoginTime(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < time.Second || d > 10*time.Minute {
		return 0, errors.New("use a duration from 1s to 10m")
	}
	return d, nil
}

func parseMessageSize(text string) (int, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < humanize.MiByte || n > humanize.GiByte {
		return 0, errors.New("use a size from 1MiB to 1GiB")
	}
	return int(n), nil
}
