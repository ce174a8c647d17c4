package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var (
	errCrossSite = pgerr.New(pgerr.InsufficientPrivilege, "a page of another site may not use this server")
	errPlaintext = pgerr.New(pgerr.InsufficientPrivilege, "the server requires TLS, which its HTTP port does not have").
			Hintf("Connect through a proxy on the server's machine that ends TLS.")
	errAnonymous = pgerr.New(pgerr.InvalidAuthorization, "a role and its password are required").
			Hintf("Send them by HTTP Basic authentication.")

	crossOrigin = http.NewCrossOriginProtection()
)

// authenticate returns the role that a request has shown itself to be, by the rules of the SQL door. Whether a role
// exists or has a password, a stranger cannot tell.
func (s *Server) authenticate(c *call) (string, error) {
	// A browser adds a password that it has cached to any site's requests, so this is not only for those without.
	if isCrossSite(c.Request) {
		return "", errCrossSite
	}
	if c.service.LocalOnly && !c.Address().Addr().IsLoopback() {
		return "", errPlaintext
	}
	if token, ok := bearerOf(c.Request); ok {
		return s.tickets.redeem(token, c)
	}
	user, password, named := c.BasicAuth()
	if c.Header.Get("Authorization") == "" {
		user = engine.Superuser
	}
	credentials := c.service.engine.Credentials(user)
	switch {
	case user != "" && credentials.Unguarded && c.isLocal():
	case !named:
		return "", errAnonymous
	case !s.passwords.proves(user, credentials.Verifier, password):
		s.logger.Warn("password authentication failed", "user", user, "client", c.Address().String())
		return "", pgerr.New(pgerr.InvalidPassword, "password authentication failed for user %q", user)
	}
	return user, nil
}

// isCrossSite holds a GET to the same rule as a POST, since even reading costs the server a session.
func isCrossSite(r *http.Request) bool {
	return crossOrigin.Check(&http.Request{Method: http.MethodPost, URL: r.URL, Host: r.Host, Header: r.Header}) != nil
}

// challengeFor keeps a browser from putting its own dialog over a page that asks for the password.
func challengeFor(r *http.Request) string {
	if _, ok := bearerOf(r); ok || r.URL.Path == "/api/v1/session" {
		return `Bearer realm="millrace"`
	}
	return `Basic realm="millrace", charset="UTF-8"`
}

// isLocal reports whether a request is from this machine and meant for it. A site that points its own name at the
// loopback address is the same origin as itself, and only Host gives it away.
func (c *call) isLocal() bool {
	host := (&url.URL{Host: c.Host}).Hostname()
	address, _ := netip.ParseAddr(host)
	isRelayed := c.Header.Get("Forwarded")+c.Header.Get("X-Forwarded-For") != ""
	return c.Address().Addr().IsLoopback() && (address.IsLoopback() || strings.EqualFold(host, "localhost")) && !isRelayed
}

// passwords remembers the last one that each role proved, since that takes longer than a commit.
type passwords struct {
	key []byte
	// proven maps a role's name to a keyed hash of its verifier and password.
	proven sync.Map
}

func newPasswords() *passwords { return &passwords{key: []byte(rand.Text())} }

func (p *passwords) proves(user, verifier, password string) bool {
	hash := hmac.New(sha256.New, p.key)
	hash.Write([]byte(verifier + "\x00" + password))
	sum := hash.Sum(nil)
	if known, ok := p.proven.Load(user); ok && hmac.Equal(known.([]byte), sum) {
		return true
	}
	if !secrets.Proves(verifier, password) {
		return false
	}
	p.proven.Store(user, sum)
	return true
}
