package kafka

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestCheckConnection(t *testing.T) {
	type options = map[string]string
	web := httptest.NewUnstartedServer(nil)
	web.Config.ConnState = func(conn net.Conn, _ http.ConnState) { fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\n\r\n") }
	web.Start()
	defer web.Close()
	secure, scram := kafkatest.Config{TLS: true}, kafkatest.Config{SASL: "SCRAM-SHA-512"}
	mutual := kafkatest.Config{TLS: true, ClientCertificates: true, SASL: "SCRAM-SHA-256"}
	stranger := kafkatest.Start(t, secure).Options()[optionCA+".pem"]
	for name, c := range map[string]struct {
		config  kafkatest.Config
		changes options
		want    string
	}{
		"plain":          {},
		"TLS":            {config: secure},
		"SASL PLAIN":     {config: kafkatest.Config{SASL: "PLAIN"}},
		"SCRAM":          {config: scram},
		"everything":     {config: mutual},
		"any name":       {secure, options{optionIdentify: "none"}, ""},
		"any authority":  {secure, options{optionIdentify: "none", optionCA + ".pem": stranger}, "unknown authority"},
		"untrusted":      {secure, options{optionCA + ".pem": stranger}, "unknown authority"},
		"no TLS":         {secure, options{optionCA + ".pem": ""}, "TLS"},
		"no certificate": {mutual, options{optionCertificate + ".pem": "", optionKey + ".pem": ""}, "TLS"},
		"no key":         {mutual, options{optionKey + ".pem": kafkatest.Password}, "not a certificate and its key"},
		"no file":        {changes: options{optionCA + ".location": t.TempDir()}, want: "no readable file"},
		"no SASL":        {scram, options{optionMechanism: "", optionUsername: "", optionPassword: ""}, "SASL"},
		"wrong password": {scram, options{optionPassword: kafkatest.Password + "!"}, "refused the user name or password"},
		"odd password":   {scram, options{optionPassword: kafkatest.Password + "\n"}, "SCRAM forbids"},
		"unused SASL":    {scram, options{optionProtocol: "PLAINTEXT"}, "has no effect"},
		"no server":      {changes: options{optionServer: ""}, want: "is required"},
		"login in URL":   {changes: options{optionServer: "kafka://u:" + kafkatest.Password + "@h:1"}, want: "not a list"},
		"web server":     {changes: options{optionServer: web.Listener.Addr().String()}, want: "not a Kafka broker"},
	} {
		t.Run(name, func(t *testing.T) {
			given := kafkatest.Start(t, c.config).Options()
			maps.Copy(given, c.changes)
			shown := ""
			if err := checkConnection(given); err != nil {
				shown = fmt.Sprintf("%+v", *pgerr.From(err))
			}
			if (shown == "") != (c.want == "") || !strings.Contains(shown, c.want) || strings.Contains(shown, kafkatest.Password) {
				t.Errorf("got %q, want %q", shown, c.want)
			}
		})
	}
}

func TestSchemeGivesTheProtocol(t *testing.T) {
	for _, c := range []struct{ servers, protocol, want string }{
		{"SASL_SSL://a:1", "", "TLS"},
		{"a:1, sasl_ssl://b:1", "SASL_SSL", "TLS"},
		{"SASL_PLAINTEXT://a:1", "", "clear"},
		{"INTERNAL://a:1", "SASL_SSL", "TLS"},
		{"SASL_SSL://a:1", "SASL_PLAINTEXT", "disagrees"},
		{"SASL_SSL://a:1,SASL_PLAINTEXT://b:1", "", "disagrees"},
		{"PLAINTEXT://a:1", "", "has no effect"},
		{"kafka+ssl://a:1", "", "not a protocol"},
	} {
		made, err := newCluster(map[string]string{
			optionServers: c.servers, optionProtocol: c.protocol, optionUsername: "u", optionPassword: "p",
		})
		got := fmt.Sprint(err)
		if err == nil {
			got = map[bool]string{true: "TLS", false: "clear"}[made.secure]
			made.close()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestLayoutSurvivesRestart(t *testing.T) {
	k := kafkatest.Start(t, kafkatest.Config{Brokers: 2, Durable: true})
	k.Topic("t", 3)
	k.Send("t", 1, "a", "b")
	k.Begin("x", kafkatest.Records("t", 1, "c")...)(false)
	c, err := newCluster(k.Options())
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	if _, err := c.layout(t.Context(), "other"); !pgerr.Is(err, pgerr.UndefinedObject) {
		t.Errorf("an unknown topic: got %v", err)
	}
	k.Stop()
	if err := checkConnection(k.Options()); !pgerr.Is(err, pgerr.ConnectionFailure) {
		t.Errorf("a stopped cluster: got %v", err)
	}
	k.Restart()
	var l layout
	err = c.retry(t.Context(), requestTimeout, func() (err error) { l, err = c.layout(t.Context(), "t"); return err })
	if records := k.Consume("t"); err != nil || len(l.leaders) != 3 || l.id == (topicID{}) || len(records) != 2 {
		t.Errorf("got %v, %v and %d records", l, err, len(records))
	}
}
