package console

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-db/millrace/engine"
)

func TestRefusalsThatPass(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var free atomic.Int64
	free.Store(1 << 40)
	e, err := engine.Open(engine.Options{
		Dir: t.TempDir(), Workers: 1, Memory: 64 << 20, FreeSpace: func() (int64, error) { return free.Load(), nil },
	})
	must(err)
	defer e.Close()
	must(e.SetPassword(t.Context(), "pw"))
	session, err := e.Connect(engine.Superuser, engine.DefaultDatabase, nil, &call{Request: &http.Request{}})
	must(err)
	script, err := session.Parse("CREATE TABLE t (n int) WITH (connector = 'webhook')")
	must(err)
	create, err := session.Prepare(script[0], nil, false)
	must(err)
	_, err = session.Execute(t.Context(), create, nil, nil)
	must(err)
	must(session.Sync(t.Context()))
	session.Close()

	server := New(slog.New(slog.DiscardHandler), nil)
	// await allows for the store, which looks at the disk only now and then.
	await := func(want int, client string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			request, answer := httptest.NewRequest(http.MethodPost, "/api/v1/tables/t/rows", strings.NewReader(`{"n": 1}`)), httptest.NewRecorder()
			request.RemoteAddr = client + ":1"
			request.Header.Set("Content-Type", "application/json")
			request.SetBasicAuth(engine.Superuser, "pw")
			if server.Handler.ServeHTTP(answer, request); answer.Code == want {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("got %d %s, want %d", answer.Code, answer.Body, want)
			}
		}
	}
	await(http.StatusServiceUnavailable, "127.0.0.1")
	dismiss := server.Admit(t.Context(), e, Policy{LocalOnly: true})
	await(http.StatusForbidden, "192.0.2.1")
	free.Store(0)
	await(http.StatusInsufficientStorage, "127.0.0.1")
	free.Store(1 << 40)
	await(http.StatusOK, "127.0.0.1")
	dismiss()
	await(http.StatusServiceUnavailable, "127.0.0.1")
}
