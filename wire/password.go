package wire

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	plainMechanism = "SCRAM-SHA-256"
	boundMechanism = "SCRAM-SHA-256-PLUS"
	// maxPasswordMessage is small because anyone at all may send one.
	maxPasswordMessage = 2048
)

// authenticate returns once the client has shown that it is a role. Whether that exists or has a password, a stranger
// cannot tell: the exchange goes the same way, and fails at the same step.
func (c *conn) authenticate(user string) error {
	credentials := c.server.Engine.Credentials(user)
	if credentials.Unguarded && c.Address().Addr().IsLoopback() {
		return nil
	}
	stored, genuine := secrets.ParseVerifier(credentials.Verifier)
	if decoy := c.server.decoy(user); !genuine {
		stored = decoy
	}
	signature, err := c.challenge(stored)
	if err != nil {
		return err
	}
	// The password may have been changed while the client took its time.
	if signature == "" || !genuine || c.server.Engine.Credentials(user).Verifier != credentials.Verifier {
		c.server.Logger.Warn("password authentication failed", "user", user, "client", c.Address().String())
		return pgerr.New(pgerr.InvalidPassword, "password authentication failed for user %q", user)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// decoy returns credentials that no password matches. Like real ones, they have the same salt at every attempt.
func (s *Server) decoy(user string) scram.StoredCredentials {
	salt := hmac.New(sha256.New, []byte(s.decoyKey))
	salt.Write([]byte(user))
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(salt.Sum(nil)[:16]), Iters: 4096},
		StoredKey:  []byte(rand.Text() + rand.Text())[:sha256.Size],
	}
}

// challenge runs SCRAM, and returns the server's last message. That is empty if the client's proof is wrong.
func (c *conn) challenge(stored scram.StoredCredentials) (signature string, _ error) {
	binding, offered := c.channelBinding(), []string{plainMechanism}
	if binding.IsSupported() {
		offered = []string{boundMechanism, plainMechanism}
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: offered}, &first); err != nil {
		return "", err
	}
	if !slices.Contains(offered, first.AuthMechanism) {
		return "", violation("client selected an invalid SASL authentication mechanism")
	}
	// The name in the exchange does not count: the role is the one in the startup message.
	server, _ := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return stored, nil }) // no error
	exchange := server.NewConversationWithChannelBinding(binding)
	salted, err := exchange.Step(string(first.Data))
	switch {
	case salted == scram.ErrServerDoesSupportChannelBinding:
		return "", pgerr.New(pgerr.InvalidAuthorization, "SCRAM channel binding negotiation error").
			Detailf("The client supports SCRAM channel binding but thinks the server does not.")
	case err != nil, strings.HasPrefix(string(first.Data), "p=") != (first.AuthMechanism == boundMechanism):
		return "", violation("malformed SCRAM message")
	case exchange.AuthzID() != "":
		return "", pgerr.Unsupported("an authorization identity")
	}
	var final pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(salted)}, &final); err != nil {
		return "", err
	}
	switch outcome, _ := exchange.Step(string(final.Data)); { // The outcome names the error.
	case exchange.Valid():
		return outcome, nil
	case outcome == scram.ErrInvalidProof:
		return "", nil
	case outcome == scram.ErrChannelBindingsDontMatch:
		return "", pgerr.New(pgerr.InvalidAuthorization, "SCRAM channel binding check failed")
	}
	return "", violation("malformed SCRAM message")
}

// ask sends a step of the exchange, and reads the client's answer.
func (c *conn) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	c.flush()
	var header [5]byte
	if _, err := io.ReadFull(c.early, header[:]); err != nil || header[0] == 'X' {
		return errGone // as psql does before it asks its user for the password
	}
	length := binary.BigEndian.Uint32(header[1:])
	switch {
	case header[0] != 'p':
		return violation("expected SASL response, got message type %d", header[0])
	case length < 4 || length > maxPasswordMessage:
		return violation("invalid message length").Detailf("Before logging in, the limit is %d bytes.", maxPasswordMessage)
	}
	body := make([]byte, length-4)
	if _, err := io.ReadFull(c.early, body); err != nil {
		return errGone
	}
	if answer.Decode(body) != nil {
		return violation("malformed SCRAM message")
	}
	return nil
}
