package wire

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// tryLogin connects and leaves.
func (f *fixture) tryLogin(parameters ...string) error {
	conn, err := pgx.Connect(f.t.Context(), f.url()+strings.Join(parameters, "&"))
	if err != nil {
		return err
	}
	return conn.Close(f.t.Context())
}

func TestPasswords(t *testing.T) {
	f := serve(t)
	admin := f.connect()
	admin.exec(`CREATE USER ann PASSWORD 'sésame'; CREATE USER bare;
		CREATE USER late PASSWORD 'x' VALID UNTIL '2001-01-01'; CREATE ROLE team PASSWORD 'x'`)
	check(t, f.tryLogin("user=bare"))
	hasCode(t, f.tryLogin("user=ann"), pgerr.InvalidPassword)
	f.connect("user=ann", "password=s%C3%A9same").expect("ann", "SELECT current_user::text")

	check(t, f.Engine.SetPassword(t.Context(), "secret"))
	check(t, f.tryLogin("password=secret"))
	for _, user := range []string{"millrace", "ann", "bare", "late", "nobody"} {
		err := f.tryLogin("user="+user, "password=x", "dbname=missing")
		hasCode(t, err, pgerr.InvalidPassword)
		contains(t, err.Error(), `password authentication failed for user "`+user+`"`)
	}
	hasCode(t, f.tryLogin("user=team", "password=x"), pgerr.InvalidAuthorization)
}

// beginSCRAM returns a connection that has been asked for its password.
func (f *fixture) beginSCRAM(user string) *frontend {
	c := f.dial()
	c.send(startup(pgproto3.ProtocolVersion30, "user", user))
	equal(f.t, c.until("Authentication"), "AuthenticationSASL\n")
	return c
}

func TestUnknownRolesHaveSteadySalts(t *testing.T) {
	f := serve(t)
	check(t, f.Engine.SetPassword(t.Context(), "secret"))
	salt := func(user string) string {
		c := f.beginSCRAM(user)
		c.send(&pgproto3.SASLInitialResponse{AuthMechanism: plainMechanism, Data: []byte("n,,n=,r=abc")})
		m, err := c.Receive()
		check(t, err)
		_, rest, _ := strings.Cut(string(m.(*pgproto3.AuthenticationSASLContinue).Data), ",s=")
		return rest
	}
	equal(t, salt("nobody"), salt("nobody"))
	equal(t, salt("nobody") == salt("another"), false)
	equal(t, salt("nobody")[22:], salt("millrace")[22:])
}

func TestMalformedPasswordMessages(t *testing.T) {
	f := serve(t)
	check(t, f.Engine.SetPassword(t.Context(), "secret"))
	first := func(mechanism, data string) pgproto3.FrontendMessage {
		return &pgproto3.SASLInitialResponse{AuthMechanism: mechanism, Data: []byte(data)}
	}
	for want, messages := range map[string][]pgproto3.FrontendMessage{
		"expected SASL response":                {&pgproto3.Query{String: "SELECT 1"}},
		"invalid SASL authentication mechanism": {first(boundMechanism, "p=tls-server-end-point,,n=,r=a")},
		"invalid message length":                {first(plainMechanism, strings.Repeat("x", maxPasswordMessage))},
		"FATAL 08P01 malformed":                 {&pgproto3.PasswordMessage{Password: "secret"}},
		"Continue\nFATAL 08P01 malformed":       {first(plainMechanism, "n,,n=,r=a"), &pgproto3.SASLResponse{}},
	} {
		c := f.beginSCRAM("millrace")
		c.send(messages...)
		contains(t, c.until("closed"), want)
	}
}

// stranger claims to come from an address reserved for documentation.
type stranger struct{ net.Conn }

func (stranger) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestRemoteClientsAlwaysNeedPasswords(t *testing.T) {
	f := serve(t, func(f *fixture) { f.disguise = func(c net.Conn) net.Conn { return stranger{c} } })
	hasCode(t, f.tryLogin(), pgerr.InvalidPassword)
	check(t, f.Engine.SetPassword(t.Context(), "secret"))
	f.connect("password=secret").exec("ALTER ROLE millrace PASSWORD NULL")
	hasCode(t, f.tryLogin("password=secret"), pgerr.InvalidPassword)
	hasCode(t, f.tryLogin(), pgerr.InvalidPassword)
}

func withTLS(f *fixture) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(f.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(f.t, err)
	leaf, err := x509.ParseCertificate(encoded)
	check(f.t, err)
	f.Certificate = &tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key, Leaf: leaf}
}

// dialTLS returns a connection whose handshake is next.
func (f *fixture) dialTLS() *frontend {
	c := f.dial()
	c.send(&pgproto3.SSLRequest{})
	answer := make([]byte, 1)
	_, err := io.ReadFull(c.socket, answer)
	check(f.t, err)
	equal(f.t, string(answer), "S")
	c.socket = tls.Client(c.socket, &tls.Config{InsecureSkipVerify: true})
	c.Frontend = pgproto3.NewFrontend(c.socket, c.socket)
	return c
}

func TestTLS(t *testing.T) {
	f := serve(t, withTLS, func(f *fixture) { f.RequireTLS = true })
	check(t, f.Engine.SetPassword(t.Context(), "secret"))
	hasCode(t, f.tryLogin("password=secret", "sslmode=disable"), pgerr.InvalidAuthorization)
	hasCode(t, f.tryLogin("password=wrong", "sslmode=require"), pgerr.InvalidPassword)
	check(t, f.tryLogin("password=secret", "sslmode=require", "channel_binding=disable"))
	f.connect("password=secret", "sslmode=require", "channel_binding=require").expect("on", "SHOW ssl")

	c := f.dial()
	c.send(&pgproto3.SSLRequest{}, startup(pgproto3.ProtocolVersion30, "user", "millrace"))
	equal(t, c.until("closed"), "FATAL 08P01 received unencrypted data after SSL request\nclosed\n")

	c = f.dialTLS()
	c.send(&pgproto3.SSLRequest{})
	contains(t, c.until("closed"), "FATAL 08P01 repeated request")

	// This client would bind the channel, and believes that it was not offered.
	c = f.dialTLS()
	c.send(startup(pgproto3.ProtocolVersion30, "user", "millrace"),
		&pgproto3.SASLInitialResponse{AuthMechanism: plainMechanism, Data: []byte("y,,n=,r=a")})
	contains(t, c.until("closed"), "FATAL 28000 SCRAM channel binding negotiation error")
}

func TestCancelOverTLS(t *testing.T) {
	f := serve(t, withTLS)
	c := f.dialTLS()
	c.send(startup(pgproto3.ProtocolVersion30, "user", "millrace"))
	c.until("ReadyForQuery")
	c.send(&pgproto3.Query{String: "COMMIT; SELECT pg_sleep(1000)"})
	c.until("WARNING")
	f.dialTLS().send(&pgproto3.CancelRequest{ProcessID: c.key.ProcessID, SecretKey: c.key.SecretKey})
	contains(t, c.until("ReadyForQuery"), "ERROR 57014")
}
