package console

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	ticketLife = 12 * time.Hour
	// maxTickets is for each role, whose oldest then goes.
	maxTickets = 100
)

var errTicket = pgerr.New(pgerr.InvalidAuthorization, "the token is not valid any more").Hintf("Sign in again.")

// tickets are the tokens that stand for passwords, so that a page need keep none. They are not cookies, which a browser
// would send to every port of the host, and with any site's requests.
type tickets struct {
	mu sync.Mutex
	// issued is by the hash of the token, so that the time of a lookup tells nothing.
	issued map[[sha256.Size]byte]ticket
}

func newTickets() *tickets { return &tickets{issued: map[[sha256.Size]byte]ticket{}} }

// ticket holds only while the role's credentials stay what they were.
type ticket struct {
	user        string
	credentials engine.Credentials
	expires     time.Time
}

func bearerOf(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token, strings.EqualFold(scheme, "Bearer")
}

type signedIn struct {
	User    string    `json:"user"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

func (s *Server) signIn(c *call) (any, error) {
	if _, renews := bearerOf(c.Request); renews {
		return nil, errAnonymous
	}
	t := ticket{c.user, c.service.engine.Credentials(c.user), time.Now().Add(ticketLife)}
	return signedIn{c.user, s.tickets.issue(t), t.expires.UTC().Truncate(time.Second)}, nil
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) {
	token, _ := bearerOf(r)
	s.tickets.mu.Lock()
	delete(s.tickets.issued, sha256.Sum256([]byte(token)))
	s.tickets.mu.Unlock()
	w.WriteHeader(http.StatusNoContent)
}

func (all *tickets) issue(t ticket) (token string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	held, oldest := 0, t
	for _, other := range all.issued {
		if other.user == t.user {
			if held++; other.expires.Before(oldest.expires) {
				oldest = other
			}
		}
	}
	maps.DeleteFunc(all.issued, func(_ [sha256.Size]byte, other ticket) bool {
		return time.Now().After(other.expires) || held >= maxTickets && other == oldest
	})
	token = rand.Text()
	all.issued[sha256.Sum256([]byte(token))] = t
	return token
}

func (all *tickets) redeem(token string, c *call) (user string, _ error) {
	all.mu.Lock()
	t, ok := all.issued[sha256.Sum256([]byte(token))]
	all.mu.Unlock()
	if !ok || time.Now().After(t.expires) || t.credentials != c.service.engine.Credentials(t.user) ||
		t.credentials.Unguarded && !c.isLocal() {
		return "", errTicket
	}
	return t.user, nil
}
