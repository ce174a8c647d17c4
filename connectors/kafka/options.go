package kafka

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	optionServer    = "properties.bootstrap.server"
	optionServers   = "properties.bootstrap.servers"
	optionClientID  = "properties.client.id"
	optionProtocol  = "properties.security.protocol"
	optionMechanism = "properties.sasl.mechanism"
	optionUsername  = "properties.sasl.username"
	optionPassword  = "properties.sasl.password"
	optionIdentify  = "properties.ssl.endpoint.identification.algorithm"

	// Each of these is given in a file, as NAME.location, or in place, as NAME.pem.
	optionCA          = "properties.ssl.ca"
	optionCertificate = "properties.ssl.certificate"
	optionKey         = "properties.ssl.key"
)

var protocols = []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}

var connectionOptions = []connectors.Option{
	{Name: optionServer, Address: true, Doc: "Brokers to ask about the cluster: host:port, separated by commas."},
	{Name: optionServers, Address: true, Doc: "Another spelling of " + optionServer + "."},
	{Name: optionClientID, Doc: "The name under which brokers log requests and apply quotas."},
	{Name: optionProtocol, OneOf: protocols,
		Doc: "Whether to use TLS and SASL. By default, each is used if one of its options is given."},
	{Name: optionMechanism, OneOf: []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}, Doc: "How to authenticate."},
	{Name: optionUsername, Doc: "User name for SASL."},
	{Name: optionPassword, Secret: true, Doc: "Password for SASL."},
	{Name: optionCA + ".location", Path: true, Doc: "File of the authorities to trust, in place of the system's."},
	{Name: optionCA + ".pem", Doc: "The authorities to trust, as PEM text."},
	{Name: optionCertificate + ".location", Path: true, Doc: "File of the client's certificate."},
	{Name: optionCertificate + ".pem", Doc: "The client's certificate, as PEM text."},
	{Name: optionKey + ".location", Path: true, Doc: "File of the client's private key."},
	{Name: optionKey + ".pem", Secret: true, Doc: "The client's private key, as PEM text."},
	{Name: optionIdentify, OneOf: []string{"https", "none"},
		Doc: "Whether a broker's certificate must name its host."},
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// checkOptions checks those that a source and a sink both have.
func checkOptions(options map[string]string) error {
	if topic := options["topic"]; !topicName.MatchString(topic) {
		return connectors.InvalidOption("topic", topic, "Name one topic, in letters, digits and the signs . _ -")
	}
	c, err := newCluster(options)
	if err == nil {
		c.close()
	}
	return err
}

// badOption is an error in an option. It leaves out the value, which may be a secret.
func badOption(name, problem, hint string) error {
	err := pgerr.New(pgerr.InvalidParameterValue, "option %q %s", name, problem)
	return &connectors.OptionError{Name: name, Err: err.Hintf("%s", hint)}
}

// bootstrapServers returns the addresses at which a cluster is first asked about itself.
func bootstrapServers(options map[string]string) ([]string, error) {
	const hint = "Write host:port, and separate several brokers with commas."
	name := optionServer
	switch one, other := options[optionServer], options[optionServers]; {
	case one == "" && other == "":
		return nil, badOption(name, "is required", hint)
	case one != "" && other != "":
		return nil, badOption(optionServers, "repeats "+optionServer, "Give only one of them.")
	case one == "":
		name = optionServers
	}
	servers := strings.Split(options[name], ",")
	for i, server := range servers {
		server = strings.TrimSpace(server)
		if _, address, ok := strings.Cut(server, "://"); ok {
			server = address
		}
		if !strings.Contains(server, ":") {
			server += ":9092"
		}
		host, port, err := net.SplitHostPort(server)
		if n, _ := strconv.Atoi(port); err != nil || host == "" || strings.ContainsAny(host, "@/ ") || n < 1 || n > 65535 {
			return nil, badOption(name, "is not a list of brokers", hint)
		}
		servers[i] = server
	}
	return servers, nil
}

// withProtocol returns the options with the protocol that the brokers' schemes name, as in SASL_SSL://host:9093. Any
// other scheme is a listener's name, which does not show whether a password may be sent in clear.
func withProtocol(options map[string]string) (map[string]string, error) {
	name := optionServer
	if options[name] == "" {
		name = optionServers
	}
	protocol := options[optionProtocol]
	for server := range strings.SplitSeq(options[name], ",") {
		scheme, _, found := strings.Cut(strings.ToUpper(strings.TrimSpace(server)), "://")
		switch known := slices.Contains(protocols, scheme); {
		case found && !known && options[optionProtocol] == "":
			return nil, badOption(name, "has a scheme that is not a protocol",
				"Leave the scheme out, or set "+optionProtocol+".")
		case !found || !known:
		case protocol != "" && protocol != scheme:
			return nil, badOption(name, "has a scheme that disagrees with the protocol "+protocol,
				"Give one protocol in all the schemes and in "+optionProtocol+".")
		default:
			protocol = scheme
		}
	}
	options = maps.Clone(options)
	options[optionProtocol] = protocol
	return options, nil
}

// usesLayer reports whether connections have the layer that the protocol calls SSL or SASL. Options of a layer that the
// protocol lacks are refused, lest the user think it in use.
func usesLayer(options map[string]string, layer string) (bool, error) {
	protocol := options[optionProtocol]
	if strings.Contains(protocol, layer) {
		return true, nil
	}
	for _, o := range connectionOptions {
		if options[o.Name] == "" || !strings.HasPrefix(o.Name, "properties."+strings.ToLower(layer)+".") {
			continue
		}
		if protocol == "" {
			return true, nil
		}
		return false, badOption(o.Name, "has no effect with the protocol "+protocol,
			"Set "+optionProtocol+" to one that has "+layer+" in its name.")
	}
	return false, nil
}

// saslMechanism returns how to authenticate, or nil if not at all.
func saslMechanism(options map[string]string) (sasl.Mechanism, error) {
	if used, err := usesLayer(options, "SASL"); !used {
		return nil, err
	}
	for _, name := range []string{optionUsername, optionPassword} {
		if options[name] == "" {
			return nil, badOption(name, "is required for SASL", "Give both a user name and a password.")
		}
	}
	algorithm := scram.SHA256
	switch cmp.Or(options[optionMechanism], "PLAIN") {
	case "PLAIN":
		return plain.Mechanism{Username: options[optionUsername], Password: options[optionPassword]}, nil
	case "SCRAM-SHA-512":
		algorithm = scram.SHA512
	}
	mechanism, err := scram.Mechanism(algorithm, options[optionUsername], options[optionPassword])
	if err != nil { // which quotes the password
		return nil, badOption(optionPassword, "or the user name has a character that SCRAM forbids",
			"Remove any control characters, such as a final newline.")
	}
	return mechanism, nil
}

// tlsConfig returns how to secure a connection to a host. It reads the files anew, so that they can be renewed.
func tlsConfig(options map[string]string, host string) (*tls.Config, error) {
	var pems [3][]byte
	var names [3]string
	for i, name := range []string{optionCA, optionCertificate, optionKey} {
		var err error
		if pems[i], names[i], err = readPEM(options, name); err != nil {
			return nil, err
		}
	}
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if ca := pems[0]; ca != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, badOption(names[0], "holds no certificate", "Give it in PEM form: -----BEGIN CERTIFICATE-----.")
		}
	}
	if certificate, key := pems[1], pems[2]; certificate != nil || key != nil {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, badOption(names[1], "and "+strconv.Quote(names[2])+" are not a certificate and its key",
				"Give both in PEM form, and the key without a password.")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if options[optionIdentify] == "none" {
		// Go checks the chain and the name together or not at all, so the chain is checked here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(s tls.ConnectionState) error { return verifyChain(s.PeerCertificates, config.RootCAs) }
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	trust := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		trust.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(trust)
	return err
}

// readPEM returns the text of an option that has two forms, or nil, and the name of the form.
func readPEM(options map[string]string, stem string) (text []byte, name string, err error) {
	inline, file := stem+".pem", stem+".location"
	switch {
	case options[inline] != "" && options[file] != "":
		return nil, "", badOption(inline, "repeats "+file, "Give only one of them.")
	case options[inline] != "":
		return []byte(options[inline]), inline, nil
	case options[file] == "":
		return nil, file, nil
	}
	if info, err := os.Stat(options[file]); err == nil && info.Mode().IsRegular() && info.Size() < 16<<20 {
		if text, err = os.ReadFile(options[file]); err == nil {
			return text, file, nil
		}
	}
	return nil, "", badOption(file, "names no readable file of PEM text", "The file is read by the server.")
}
