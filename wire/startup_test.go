package wire

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

func TestStartup(t *testing.T) {
	const v30 = pgproto3.ProtocolVersion30
	f := serve(t)
	for _, test := range []struct {
		message *pgproto3.StartupMessage
		want    string
	}{
		{startup(v30, "user", "millrace"), "ParameterStatus {server_encoding UTF8}"},
		{startup(v30, "user", "millrace", "client_encoding", "'utf-8'", "datestyle", "ISO, MDY"), "ReadyForQuery I"},
		{startup(v30, "user", "millrace", "options", `-c application_name=a\ b`), "{application_name a b}"},
		{startup(v30, "user", "millrace", "options", "-c timezone=UTC", "TimeZone", "Asia/Tokyo"), "Asia/Tokyo"},
		{startup(v30+9999, "user", "millrace"), "NegotiateProtocolVersion {196608 []}\nAuthenticationOk"},
		{startup(v30, "user", "millrace", "_pq_.x", "1"), "NegotiateProtocolVersion {196608 [_pq_.x]}"},
		{startup(2<<16, "user", "millrace"), "FATAL 0A000 unsupported frontend protocol 2.0"},
		{startup(v30), "FATAL 08P01"},
		{startup(v30, "database", "millrace"), "FATAL 28000 no PostgreSQL user name"},
		{startup(v30, "user", "nobody"), "FATAL 28000"},
		{startup(v30, "user", "\xff"), "FATAL 22021"},
		{startup(v30, "user", "millrace", "database", "nothing"), "FATAL 3D000"},
		{startup(v30, "user", "millrace", "nothing", "1"), "FATAL 42704"},
		{startup(v30, "user", "millrace", "options", "-x"), "FATAL 42601"},
		{startup(v30, "user", "millrace", "replication", "database"), "FATAL 0A000"},
	} {
		c := f.dial()
		c.send(test.message)
		contains(t, c.until("ReadyForQuery"), test.want)
	}
	f.connect("max_protocol_version=3.2").expect("1", "SELECT 1")
}

func TestParseOptions(t *testing.T) {
	for options, want := range map[string]string{
		"":                              "map[] <nil>",
		" -c a=1  -cB=2\t--c-d=x-y=z ":  "map[a:1 b:2 c_d:x-y=z] <nil>",
		`-c a=b\ c\\d -c empty= -c e=\`: `map[a:b c\d e: empty:] <nil>`,
		"-c":                            "map[] invalid command-line argument for server process: -c",
		"-c a":                          "map[] invalid command-line argument for server process: a",
		"a=1":                           "map[] invalid command-line argument for server process: a=1",
	} {
		settings, err := parseOptions(options)
		equal(t, fmt.Sprint(settings, err), want)
	}
}

func TestEncryptionIsDeclined(t *testing.T) {
	c := serve(t).dial()
	for _, request := range []pgproto3.FrontendMessage{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}} {
		c.send(request)
		answer := make([]byte, 1)
		_, err := io.ReadFull(c.socket, answer)
		check(t, err)
		equal(t, string(answer), "N")
	}
	c.send(startup(pgproto3.ProtocolVersion30, "user", "millrace"))
	contains(t, c.until("ReadyForQuery"), "ReadyForQuery I")
}

func TestSilentClientIsDropped(t *testing.T) {
	f := serve(t, func(f *fixture) { f.Limits.AuthenticationTimeout = time.Millisecond })
	equal(t, f.dial().until("closed"), "FATAL 57014 canceling authentication due to timeout\nclosed\n")
}

func TestMalformedInputEndsTheConnection(t *testing.T) {
	f := serve(t)
	for _, test := range []struct {
		connect     func() *frontend
		input, want string
	}{
		{f.dial, "GET ", "invalid length of startup packet"},
		{f.dial, "\x00\x00\x00\x04", "invalid length of startup packet"},
		{f.logIn, "Q\x7f\xff\xff\xff", "invalid message length"},
		{f.logIn, "Q\x00\x00\x00\x01", "invalid frontend message"},
		{f.logIn, "?\x00\x00\x00\x04", "invalid frontend message"},
		{f.logIn, "P\x00\x00\x00\x05x", "invalid frontend message"},
		{f.logIn, "B\x00\x00\x00\x0e\x00\x00\x00\x00\x00\x01\xff\xff\xff\xf0", "invalid frontend message"},
		{f.logIn, "p\x00\x00\x00\x05\x00", "unexpected authentication message"},
	} {
		c := test.connect()
		_, err := io.WriteString(c.socket, test.input)
		check(t, err)
		equal(t, c.until("closed"), "FATAL 08P01 "+test.want+"\nclosed\n")
	}
}
