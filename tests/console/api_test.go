package console

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/millrace-db/millrace/tests/program"
)

// api is a client that holds every answer to the server's own OpenAPI file.
type api struct {
	t      *testing.T
	root   string
	db     *program.Client
	router routers.Router
}

func newAPI(t *testing.T) *api {
	server := program.Serve(t, t.TempDir())
	a := &api{t: t, root: server.HTTP(), db: server.Connect()}
	_, text := a.send("GET", "/api/v1/openapi.json", "")
	description, err := openapi3.NewLoader().LoadFromData([]byte(text))
	program.Check(t, err)
	a.router, err = legacy.NewRouter(description) // which validates it
	program.Check(t, err)
	return a
}

func (a *api) open(method, path, body string, headers ...string) *http.Response {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.root+path, strings.NewReader(body))
	program.Check(a.t, err)
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
		if role, password, _ := strings.Cut(value, ":"); name == "Login" {
			request.SetBasicAuth(role, password)
		}
	}
	response, err := http.DefaultClient.Do(request)
	program.Check(a.t, err)
	a.t.Cleanup(func() { response.Body.Close() })
	return response
}

func (a *api) send(method, path, body string, headers ...string) (*http.Response, string) {
	a.t.Helper()
	response := a.open(method, path, body, headers...)
	text, err := io.ReadAll(response.Body)
	program.Check(a.t, err)
	if a.router == nil {
		return response, string(text)
	}
	route, parameters, err := a.router.FindRoute(response.Request)
	if err == nil {
		err = openapi3filter.ValidateResponse(a.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: response.Request, Route: route, PathParams: parameters},
			Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(text)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
	} else if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
		err = nil
	}
	if err != nil {
		a.t.Errorf("%s %s is not as described: %v", method, path, err)
	}
	return response, string(text)
}

// object returns the answer to a request that must have a status.
func (a *api) object(status int, method, path string, headers ...string) (answer map[string]any) {
	a.t.Helper()
	response, text := a.send(method, path, "", headers...)
	if response.StatusCode != status {
		a.t.Fatalf("%s %s gave %d %s, want %d", method, path, response.StatusCode, text, status)
	}
	_ = json.Unmarshal([]byte(text), &answer)
	return answer
}

// TestRequests runs testdata/requests, which -rewrite regenerates. The first line of a request is its method, its path
// and any headers, and the rest its body.
func TestRequests(t *testing.T) {
	a := newAPI(t)
	datadriven.RunTest(t, "testdata/requests", func(_ *testing.T, d *datadriven.TestData) string {
		first, body, _ := strings.Cut(d.Input, "\n")
		words := strings.Fields(first)
		response, text := a.send(words[0], words[1], body, words[2:]...)
		return fmt.Sprint(response.StatusCode, " ", strings.ReplaceAll(text, `,{"id"`, ",\n{\"id\""))
	})
}

func TestTokens(t *testing.T) {
	a := newAPI(t)
	a.db.Must("CREATE ROLE ann LOGIN PASSWORD 'one'")
	signIn := func(headers ...string) string {
		return fmt.Sprint("Authorization:Bearer ", a.object(200, "POST", "/api/v1/session", headers...)["token"])
	}
	token := signIn("Login:ann:one")
	if status := a.object(200, "GET", "/api/v1/status", token); status["user"] != "ann" {
		t.Errorf("the status is %v", status)
	}
	a.object(401, "POST", "/api/v1/session", token)
	a.db.Must("ALTER ROLE ann PASSWORD 'two'")
	a.object(401, "GET", "/api/v1/status", token)

	token = signIn("Login:ann:two")
	a.object(204, "DELETE", "/api/v1/session", token)
	a.object(401, "GET", "/api/v1/status", token)

	token = signIn()
	a.object(200, "GET", "/api/v1/status", token)
	a.object(401, "GET", "/api/v1/status", token, "Host:elsewhere.example")
	a.db.Must("ALTER ROLE millrace PASSWORD 'now'")
	a.object(401, "GET", "/api/v1/status", token)
	a.object(401, "GET", "/metrics")
}

func TestRunsByID(t *testing.T) {
	a := newAPI(t)
	a.db.Must(`CREATE JOB "a b" AS SELECT pg_sleep(600)`, "CREATE ROLE ann LOGIN PASSWORD 'one'")
	start := "/api/v1/jobs/" + url.PathEscape(`"a b"`) + "/runs"
	a.object(403, "POST", start, "Login:ann:one")
	response, _ := a.send("POST", start, "")
	run := response.Header.Get("Location")
	if got := a.object(200, "GET", run); got["state"] != "running" || got["started_by"] != "millrace" {
		t.Errorf("the run is %v", got)
	}
	a.object(409, "POST", start)
	a.object(403, "POST", run+"/cancel", "Login:ann:one")
	a.object(200, "POST", run+"/cancel")
	a.db.Await("SELECT state FROM mr_catalog.runs", "cancelled")
	if got := a.object(200, "GET", run); got["sqlstate"] != "57014" || got["ended_at"] == nil {
		t.Errorf("the run is %v", got)
	}
}

func TestSubscriptionResumes(t *testing.T) {
	a := newAPI(t)
	a.db.Must("CREATE TABLE t (n int, j json) WITH (retain_history = '1 hour')", "INSERT INTO t VALUES (1, E'{\\n}')")
	// until reads events up to the commit after some data, and returns its id.
	until := func(lines *bufio.Scanner, want string) string {
		t.Helper()
		for seen := false; lines.Scan(); {
			if strings.HasPrefix(lines.Text(), `data: [{"diff"`) && lines.Text() != "data: "+want {
				t.Fatalf("got %s, want %s", lines.Text(), want)
			}
			seen = seen || lines.Text() == "data: "+want
			if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok && seen {
				return id
			}
		}
		t.Fatalf("the stream ended before %s: %v", want, lines.Err())
		return ""
	}
	first := a.open("GET", "/api/v1/subscribe/t", "")
	epoch := until(bufio.NewScanner(first.Body), `[{"diff":1,"row":[1,{}]}]`)
	first.Body.Close()
	a.db.Must("UPDATE t SET n = 2")
	second := a.open("GET", "/api/v1/subscribe/t", "", "Last-Event-ID:"+epoch)
	lines := bufio.NewScanner(second.Body)
	until(lines, `[{"diff":-1,"row":[1,{}]},{"diff":1,"row":[2,{}]}]`)
	a.db.Must("DROP TABLE t")
	var rest string
	for lines.Scan() {
		rest += lines.Text()
	}
	if !strings.Contains(rest, `event: errordata: {"sqlstate":"42P01"`) {
		t.Errorf("the stream ended with %q", rest)
	}
	a.db.Await("SELECT count(*) FROM pg_stat_activity", "1")
}

func TestMetrics(t *testing.T) {
	a, path := newAPI(t), t.TempDir()+"/in.jsonl"
	appendTo(t, path, `{"at": "2030-01-01T00:00:00Z"}`+"\n"+`{"at": "2030-01-01T00:00:09Z"}`+"\nnot json\n")
	a.db.Must(
		fmt.Sprintf(`CREATE SOURCE s (at timestamptz, WATERMARK FOR at AS at) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON`, path),
		`CREATE MATERIALIZED VIEW "a ""v""" AS SELECT max(at) FROM s`, `CREATE SINK k FROM s WITH (connector = 'blackhole')`, "FLUSH")
	_, text := a.send("GET", "/metrics", "")
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	program.Check(t, err)
	if families["millrace_commit_seconds_total"].GetMetric()[0].GetCounter().GetValue() <= 0 {
		t.Error("commits have taken no time")
	}
	for _, want := range []string{
		`millrace_rows_out_total{kind="source",name="s",schema="public"} 2`,
		`millrace_rows_in_total{kind="materialized view",name="a \"v\"",schema="public"} 2`,
		`millrace_rows_out_total{kind="sink",name="k",schema="public"} 2`,
		`millrace_source_lag{kind="source",name="s",schema="public"} 0`,
		`millrace_watermark_seconds{kind="source",name="s",schema="public"} 1.893456009e+09`,
		`millrace_rejected_rows{reason="decode",relation="s"} 1`,
		`millrace_back_pressure_seconds_total{kind="sink"`, `millrace_state_bytes{kind="materialized view"`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("there is no %s in:\n%s", want, text)
		}
	}
}

func TestPagesAreGuarded(t *testing.T) {
	a := newAPI(t)
	for _, path := range []string{"/", "/js/main.js", "/api/v1/status"} {
		response := a.open("GET", path, "")
		policy := response.Header.Get("Content-Security-Policy")
		if response.StatusCode != http.StatusOK || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s gave %d with the policy %q", path, response.StatusCode, policy)
		}
	}
}
