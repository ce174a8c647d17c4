package secrets

import (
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

func verifierOf(password string, salt []byte) string {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients too use the bytes as they are when SASLprep refuses them.
		client, _ = scram.SHA256.NewClientUnprepped("", password, "") // it cannot fail
	}
	// It fails only on a salt or a key shorter than FIPS allows.
	stored, _ := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(salt), Iters: scramIterations})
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
