package kafkatest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"testing"
	"time"
)

// identity is a self-signed certificate for 127.0.0.1, which serves as the authority, the brokers' and the clients'.
type identity struct {
	certificate, key string // in PEM
	pair             tls.Certificate
	pool             *x509.CertPool
}

func newIdentity(t testing.TB) *identity {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "kafkatest"
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, marshalErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(keyErr, signErr, marshalErr); err != nil {
		t.Fatal(err)
	}
	id := &identity{
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		pair:        tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: private},
		pool:        x509.NewCertPool(),
	}
	id.pool.AppendCertsFromPEM([]byte(id.certificate))
	return id
}
