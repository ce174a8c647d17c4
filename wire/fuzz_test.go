package wire

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// panicLog keeps the last line of a log that tells of a panic.
type panicLog struct{ last atomic.Pointer[string] }

func (l *panicLog) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("panicked")) {
		l.last.Store(new(string(line)))
	}
	return len(line), nil
}

// FuzzMessages sends any bytes, before or after logging in. Nothing may panic, and the server must go on serving.
// The role is an ordinary one, so that no statement it happens upon can reach a file or an address.
func FuzzMessages(f *testing.F) {
	login := encode(f, startup(pgproto3.ProtocolVersion30, "user", "guest", "database", "millrace"))
	f.Add(false, login)
	f.Add(false, append(encode(f, &pgproto3.SSLRequest{}), login...))
	f.Add(false, encode(f, &pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("key!")}))
	f.Add(true, encode(f, &pgproto3.Query{String: "BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH 1 c; COPY t TO STDOUT"}))
	f.Add(true, encode(f,
		&pgproto3.Query{String: "BEGIN; COPY t FROM STDIN (FORMAT csv)"}, &pgproto3.CopyData{Data: []byte("1,a\n")},
		&pgproto3.CopyDone{}, &pgproto3.CopyFail{Message: "no"}, &pgproto3.FunctionCall{Function: 1}))
	f.Add(true, encode(f,
		&pgproto3.Parse{Name: "s", Query: "SELECT n + $1, $2::text[] FROM t", ParameterOIDs: []uint32{23}},
		&pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&pgproto3.Bind{
			PreparedStatement: "s", ParameterFormatCodes: []int16{1, 0}, ResultFormatCodes: []int16{1},
			Parameters: [][]byte{{0, 0, 0, 1}, []byte("{a}")},
		},
		&pgproto3.Execute{MaxRows: 1}, &pgproto3.Flush{}, &pgproto3.Execute{}, &pgproto3.Close{ObjectType: 'P'},
		&pgproto3.Sync{}, &pgproto3.Terminate{}))

	var log panicLog
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	server := serve(f, func(s *fixture) {
		s.Limits.MessageSize = 1 << 20
	})
	admin := server.connect()
	admin.exec(`CREATE ROLE guest LOGIN; CREATE TABLE t (n int, s text); INSERT INTO t VALUES (1, 'a'), (2, 'b');
		GRANT SELECT, INSERT ON t TO guest`)
	f.Fuzz(func(t *testing.T, loggedIn bool, sent []byte) {
		socket, err := net.DialTCP("tcp", nil, server.Addr().(*net.TCPAddr))
		check(t, err)
		defer socket.Close()
		check(t, socket.SetLinger(0)) // or a long run uses up the ports
		// A statement may rightly wait for ever, and a server may rightly hang up.
		check(t, socket.SetDeadline(time.Now().Add(20*time.Millisecond)))
		if loggedIn {
			sent = slices.Concat(login, sent, encode(t, &pgproto3.Terminate{}))
		}
		_, _ = socket.Write(sent)
		_, _ = io.Copy(io.Discard, socket)
		client{admin.Conn, t}.expect("1", "SELECT 1")
		if line := log.last.Swap(nil); line != nil {
			t.Fatal(*line)
		}
	})
}

func encode(t testing.TB, messages ...pgproto3.FrontendMessage) (encoded []byte) {
	for _, m := range messages {
		var err error
		encoded, err = m.Encode(encoded)
		check(t, err)
	}
	return encoded
}
