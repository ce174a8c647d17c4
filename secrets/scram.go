package secrets

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"
)

// As in PostgreSQL.
const (
	scramIterations = 4096
	saltBytes       = 16
)

var verifierSyntax = regexp.MustCompile(`^SCRAM-SHA-256\$(\d{1,7}):([^$:]+)\$([^$:]{44}):([^$:]{44})$`)

// NewVerifier returns what is stored of a password, in PostgreSQL's form. One that has that form already, as psql's
// \password sends it, is its own verifier.
func NewVerifier(password string) string {
	if _, ok := ParseVerifier(password); ok {
		return password
	}
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // It never fails.
	return verifierOf(password, salt)
}

// Verifies reports whether NewVerifier could have made a verifier of a password.
func Verifies(verifier, password string) bool {
	stored, ok := ParseVerifier(verifier)
	return ok && (verifier == password || verifier == verifierOf(password, []byte(stored.Salt)))
}

// Proves reports whether a client that sends a password knows the one behind a verifier. The verifier itself will not
// do. To fail for want of a verifier takes as long as for a wrong password.
func Proves(verifier, password string) bool {
	stored, genuine := ParseVerifier(verifier)
	if !genuine {
		stored.KeyFactors = scram.KeyFactors{Salt: string(make([]byte, saltBytes)), Iters: scramIterations}
	}
	return hmac.Equal(credentialsOf(password, stored.KeyFactors).StoredKey, stored.StoredKey) && genuine
}

func credentialsOf(password string, factors scram.KeyFactors) scram.StoredCredentials {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients too use the bytes as they are when SASLprep refuses them.
		client, _ = scram.SHA256.NewClientUnprepped("", password, "") // it cannot fail
	}
	// It fails only on a salt or a key shorter than FIPS allows.
	stored, _ := client.GetStoredCredentialsWithError(factors)
	return stored
}

func verifierOf(password string, salt []byte) string {
	stored := credentialsOf(password, scram.KeyFactors{Salt: string(salt), Iters: scramIterations})
	text := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", scramIterations, text(salt), text(stored.StoredKey),
		text(stored.ServerKey))
}

// ParseVerifier reads what NewVerifier returns.
func ParseVerifier(verifier string) (stored scram.StoredCredentials, ok bool) {
	parts := verifierSyntax.FindStringSubmatch(verifier)
	if parts == nil {
		return stored, false
	}
	var decoded [3][]byte
	for i := range decoded {
		var err error
		if decoded[i], err = base64.StdEncoding.DecodeString(parts[2+i]); err != nil {
			return stored, false
		}
	}
	stored.Iters, _ = strconv.Atoi(parts[1]) // the syntax admits only numbers
	stored.Salt, stored.StoredKey, stored.ServerKey = string(decoded[0]), decoded[1], decoded[2]
	return stored, stored.Iters > 0
}
