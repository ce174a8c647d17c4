package wire

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	// A first packet begins with a protocol version or one of these.
	cancelCode = 1234<<16 | 5678
	sslCode    = 1234<<16 | 5679
	gssCode    = 1234<<16 | 5680

	maxStartupPacket = 10000
	// extensionPrefix marks a startup parameter that asks for an extension of the protocol.
	extensionPrefix = "_pq_."
)

// start takes the connection as far as its first ReadyForQuery.
func (c *conn) start() error {
	parameters, err := c.logIn()
	if err != nil {
		return err
	}
	if err := c.connect(parameters); err != nil {
		return pgerr.From(err)
	}
	key := &pgproto3.BackendKeyData{ProcessID: uint32(c.session.ProcessID()), SecretKey: c.secret[:]}
	_, _ = rand.Read(key.SecretKey) // It never fails.
	c.server.connections.Store(key.ProcessID, c)
	c.reportSettings()
	c.send(key)
	c.finish(nil)
	return nil
}

var errSlowLogin = pgerr.New(pgerr.QueryCanceled, "canceling authentication due to timeout")

// logIn returns the startup parameters of a client that has shown who it is.
func (c *conn) logIn() (map[string]string, error) {
	defer c.stopWaiting()
	defer time.AfterFunc(c.server.census.AuthenticationTimeout, func() { c.hangUp(errSlowLogin) }).Stop()
	parameters, err := c.greet()
	switch {
	case err != nil:
		return nil, err
	case c.server.RequireTLS && !c.isEncrypted():
		return nil, errPlaintext
	case parameters["user"] == "":
		return nil, pgerr.New(pgerr.InvalidAuthorization, "no PostgreSQL user name specified in startup packet")
	}
	return parameters, c.authenticate(parameters["user"])
}

// greet reads packets up to the startup message, and returns its parameters.
func (c *conn) greet() (map[string]string, error) {
	requests := map[uint32]func() error{sslCode: c.encrypt, gssCode: c.decline}
	for {
		packet, err := readPacket(c.early)
		if err != nil {
			return nil, err
		}
		switch code := binary.BigEndian.Uint32(packet); code {
		case sslCode, gssCode:
			answer := requests[code]
			if delete(requests, code); answer == nil || c.isEncrypted() {
				return nil, violation("repeated request for encryption")
			}
			if err := answer(); err != nil {
				return nil, err
			}
		case cancelCode:
			if request := new(pgproto3.CancelRequest); request.Decode(packet) == nil {
				c.server.cancel(request)
			}
			return nil, errGone
		default:
			return c.negotiate(packet)
		}
	}
}

// readPacket returns the body, four bytes or more, of a packet that has a length but no type. The reader
// in pgproto3 would refuse a minor version that it does not know, leaving no chance to negotiate.
func readPacket(socket io.Reader) ([]byte, error) {
	var length uint32
	if binary.Read(socket, binary.BigEndian, &length) != nil {
		return nil, errGone
	}
	if length < 8 || length > maxStartupPacket {
		return nil, violation("invalid length of startup packet")
	}
	packet := make([]byte, length-4)
	if _, err := io.ReadFull(socket, packet); err != nil {
		return nil, errGone
	}
	return packet, nil
}

// negotiate decodes a startup message, and declines whatever it asks for beyond version 3.0.
func (c *conn) negotiate(packet []byte) (map[string]string, error) {
	major, minor := binary.BigEndian.Uint16(packet), binary.BigEndian.Uint16(packet[2:])
	if major != 3 {
		return nil, pgerr.New(pgerr.FeatureNotSupported,
			"unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", major, minor)
	}
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersion30)
	var startup pgproto3.StartupMessage
	if startup.Decode(packet) != nil {
		return nil, violation("invalid startup packet layout")
	}
	// Whatever the field's name, PostgreSQL sends the whole version and libpq requires it.
	answer := &pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30}
	parameters := map[string]string{}
	for name, value := range startup.Parameters {
		if err := cmp.Or(types.CheckText(name), types.CheckText(value)); err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, extensionPrefix) {
			answer.UnrecognizedOptions = append(answer.UnrecognizedOptions, name)
		} else {
			parameters[strings.ToLower(name)] = value
		}
	}
	if slices.Sort(answer.UnrecognizedOptions); minor > 0 || answer.UnrecognizedOptions != nil {
		c.send(answer)
	}
	return parameters, nil
}

// connect opens the session.
func (c *conn) connect(parameters map[string]string) error {
	user := parameters["user"]
	settings, err := startupSettings(parameters)
	if err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationOk{})
	c.session, err = c.server.Engine.Connect(user, cmp.Or(parameters["database"], user), settings, c)
	if err == nil {
		err = c.server.census.seat(c.session.IsSuperuser())
	}
	c.seated = err == nil
	return err
}
