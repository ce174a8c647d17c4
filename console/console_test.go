package console

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestProbes(t *testing.T) {
	for _, test := range []struct {
		path  string
		ready bool
		want  int
	}{
		{"/healthz", false, http.StatusOK},
		{"/readyz", false, http.StatusServiceUnavailable},
		{"/readyz", true, http.StatusOK},
		{"/", false, http.StatusOK},
		{"/healthz/more", true, http.StatusNotFound},
	} {
		answer := httptest.NewRecorder()
		server := New(slog.New(slog.DiscardHandler), func() bool { return test.ready })
		server.Handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, test.path, nil))
		if answer.Code != test.want {
			t.Errorf("%+v: got %d", test, answer.Code)
		}
	}
}
