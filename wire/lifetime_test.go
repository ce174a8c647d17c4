package wire

import (
	"bytes"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// blocked returns a client that has locked row 2 and is waiting for row 1, and the one that holds row 1.
func blocked(f *fixture) (waiter *frontend, holder client) {
	holder, waiter = f.connect(), f.logIn()
	holder.exec("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
	holder.exec("BEGIN; UPDATE t SET n = 1 WHERE id = 1")
	// The notice shows that the message is being run.
	waiter.send(&pgproto3.Query{
		String: "UPDATE t SET n = 2 WHERE id = 2; DROP TABLE IF EXISTS nothing; UPDATE t SET n = 2 WHERE id = 1",
	})
	waiter.until("NOTICE")
	return waiter, holder
}

// requestCancel returns once the server has acted on the request.
func (f *fixture) requestCancel(key pgproto3.BackendKeyData) {
	c := f.dial()
	c.send(&pgproto3.CancelRequest{ProcessID: key.ProcessID, SecretKey: key.SecretKey})
	equal(f.t, c.until("closed"), "closed\n")
}

const canceled = "ERROR 57014 canceling statement due to user request\nReadyForQuery I\n"

func TestCancel(t *testing.T) {
	f := serve(t)
	waiter, _ := blocked(f)
	f.requestCancel(waiter.key)
	contains(t, waiter.until("ReadyForQuery"), canceled)

	// With nothing running, a request has no effect.
	f.requestCancel(waiter.key)
	waiter.send(&pgproto3.Query{String: "SELECT sum(n) FROM t"})
	contains(t, waiter.until("ReadyForQuery"), `DataRow "0"`)
}

func TestCancelNeedsTheSecret(t *testing.T) {
	f := serve(t)
	waiter, holder := blocked(f)
	wrong := bytes.Clone(waiter.key.SecretKey)
	wrong[0]++
	f.requestCancel(pgproto3.BackendKeyData{ProcessID: waiter.key.ProcessID, SecretKey: wrong})
	f.requestCancel(pgproto3.BackendKeyData{ProcessID: 1 << 30, SecretKey: waiter.key.SecretKey})
	holder.exec("COMMIT")
	contains(t, waiter.until("ReadyForQuery"), "CommandComplete UPDATE 1\nReadyForQuery I")
}

func TestCancelWhileFetching(t *testing.T) {
	f := serve(t)
	f.connect().exec(thousandRows)
	for _, limit := range []uint32{0, 1 << 30} {
		c := f.logIn()
		c.send(&pgproto3.Parse{Query: "SELECT a.n FROM thousand a, thousand b, thousand c"},
			&pgproto3.Bind{}, &pgproto3.Execute{MaxRows: limit}, &pgproto3.Sync{})
		c.until("DataRow")
		f.requestCancel(c.key)
		equal(t, strings.HasSuffix(c.until("ReadyForQuery"), canceled), true)
	}
}

func TestCancelWhileCopyWaits(t *testing.T) {
	f := serve(t)
	c := f.logIn()
	c.send(&pgproto3.Query{String: "CREATE TABLE t (a int); COPY t FROM STDIN"})
	c.until("CopyInResponse")
	f.requestCancel(c.key)
	equal(t, c.until("ReadyForQuery"), canceled)
}

func TestVanishedClientReleasesItsLocks(t *testing.T) {
	f := serve(t)
	waiter, _ := blocked(f)
	check(t, waiter.socket.Close())
	f.connect("lock_timeout=60s").expect("10", "UPDATE t SET n = n + 10 WHERE id = 2 RETURNING n")
}

func TestCopyCutShortLeavesNothing(t *testing.T) {
	f := serve(t)
	other, c := f.connect(), f.logIn()
	other.exec("CREATE TABLE t (a int)")
	c.send(&pgproto3.Query{String: "COPY t FROM STDIN"}, &pgproto3.CopyData{Data: []byte("1\n")})
	check(t, c.socket.(*net.TCPConn).CloseWrite())
	equal(t, c.until("closed"), "CopyInResponse {0 [0]}\nclosed\n")
	other.expect("0", "SELECT count(*) FROM t")
}

func TestShutdown(t *testing.T) {
	f := serve(t)
	f.connect().exec(thousandRows)
	starting, idle, suspended, stalled := f.dial(), f.logIn(), f.logIn(), f.logIn()
	waiter, _ := blocked(f)
	endless := &pgproto3.Parse{Query: "SELECT a.n FROM thousand a, thousand b, thousand c"}
	suspended.send(endless, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Flush{})
	suspended.until("PortalSuspended")
	stalled.send(endless, &pgproto3.Bind{}, &pgproto3.Execute{})
	stalled.until("DataRow")
	f.stop()
	for _, c := range []*frontend{starting, idle, suspended, waiter} {
		contains(t, c.until("closed"), "FATAL 57P01 terminating connection due to administrator command\nclosed\n")
	}
}

// sluggish is slow to report that reading has ended.
type sluggish struct{ net.Conn }

func (s sluggish) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil {
		time.Sleep(farewellTimeout + 100*time.Millisecond)
	}
	return n, err
}

func TestFarewellAfterASlowEnd(t *testing.T) {
	f := serve(t, func(f *fixture) { f.disguise = func(socket net.Conn) net.Conn { return sluggish{socket} } })
	c := f.dial()
	f.logIn() // so the first has been accepted
	f.stop()
	contains(t, c.until("closed"), "FATAL 57P01")
}

// brittle panics when it is given the word "boom" to write.
type brittle struct{ net.Conn }

func (b brittle) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("boom")) {
		panic("broken")
	}
	return b.Conn.Write(p)
}

func TestPanicEndsOneConnection(t *testing.T) {
	var log bytes.Buffer
	f := serve(t, func(f *fixture) {
		f.disguise = func(c net.Conn) net.Conn { return brittle{c} }
	})
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	other, c := f.connect("lock_timeout=60s"), f.logIn()
	other.exec("CREATE TABLE t (id int PRIMARY KEY)")
	c.send(&pgproto3.Query{String: "BEGIN; INSERT INTO t VALUES (1); SELECT 'boom'"})
	equal(t, c.until("closed"), "FATAL XX000 a session panicked: broken\nclosed\n")
	other.exec("INSERT INTO t VALUES (1)")
	f.stop()
	contains(t, log.String(), "brittle.Write")
}
