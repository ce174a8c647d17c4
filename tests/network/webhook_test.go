package network

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

// post returns the status and the answer. Headers come as names and values.
func post(server *program.Server, table, body string, headers ...string) (string, error) {
	table, query, _ := strings.Cut(table, "?")
	request, err := http.NewRequest(http.MethodPost, server.HTTP()+"/api/v1/tables/"+table+"/rows?"+query, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if len(body) > 1<<20 {
		request.Header.Set("Expect", "100-continue")
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer)), err
}

func poster(t *testing.T, server *program.Server) func(want, table, body string, headers ...string) {
	return func(want, table, body string, headers ...string) {
		t.Helper()
		if got, err := post(server, table, body, headers...); !strings.HasPrefix(got, want) {
			t.Errorf("%s %.80s %q: got %s %v, want %s", table, body, headers, got, err, want)
		}
	}
}

func stored(rows, duplicates int) string {
	return fmt.Sprintf(`200 {"rows":%d,"duplicates":%d`, rows, duplicates)
}

func refused(status int, code string) string {
	return fmt.Sprintf(`%d {"error":{"sqlstate":%q`, status, code)
}

func TestWebhookRows(t *testing.T) {
	server := program.Serve(t, t.TempDir())
	db, expect := server.Connect(), poster(t, server)
	db.Must(`CREATE TYPE mood AS ENUM ('up'); CREATE TABLE t (id int PRIMARY KEY, n serial, note text DEFAULT 'none' CHECK (note <> ''), u int UNIQUE,
			doc jsonb, m mood, twice int GENERATED ALWAYS AS (id * 2) STORED, own int GENERATED ALWAYS AS IDENTITY) WITH (connector = 'webhook')`,
		"CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM t", "CREATE TABLE plain (id int)", "CREATE SCHEMA s",
		`CREATE TABLE s."Log" (at timestamp, WATERMARK FOR at AS at) APPEND ONLY WITH (connector = 'webhook') FORMAT PLAIN ENCODE JSON`)
	expect(stored(1, 0), "t", "{\n \"id\": 1,\n \"doc\": {\"a\": [1]}, \"m\": \"up\", \"other\": 0, \"own\": 9\n}")
	expect(stored(3, 2), "public.t", `[{"id": 2, "n": 50, "note": null, "u": 1}, {"id": 2, "n": 0}, {"id": 1, "n": 0}]`)
	expect(stored(2, 0), "T", "{\"id\": 3}\n{\"id\": 4, \"note\": \"é\"}\n", "Content-Type", "application/x-ndjson")
	expect(stored(0, 0), "t", "[]")
	db.Expect("SELECT id, n, note, doc, m, twice, own FROM t", `1|1|none|{"a": [1]}|up|2|1`, "2|50||||4|2", "3|2|none|||6|5", "4|3|é|||8|6")

	for body, want := range map[string]string{
		"": refused(400, "22P02"), `[{"id": 9}, 5]`: refused(400, "22P02"), `[{"id": 9} {"id": 8}]`: refused(400, "22P02"),
		`{"id": 9} {"id"`: refused(400, "22P02"), `{"ip": 9}`: refused(400, "22P02"), `{"id": 9, "note": "\u0000"}`: refused(400, "22P02"),
		"{\"id\": 9, \"note\": \"\xff\"}":    refused(400, "22P02"),
		`[{"id": 9}, {"id": "x"}]`:           refused(400, "22P02") + `,"message":"row 2: column \"id\"`,
		`[{"id": 9}, {"id": null}]`:          refused(400, "23502"),
		`[{"id": 9}, {"id": 8, "note": ""}]`: refused(400, "23514"),
		`[{"id": 9}, {"id": 8, "u": 1}]`:     refused(409, "23505"),
		strings.Repeat(" ", 8<<20+1):         refused(413, "54000"),
		strings.Repeat("[", 1<<19):           refused(400, "22P02"),
	} {
		expect(want, "t", body)
	}
	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "{\"id\": %d}\n", i+100)
	}
	expect(refused(400, "22P02")+`,"message":"row 5001`, "t", many.String()+`{"id": true}`)
	db.Expect("TABLE total", "4")
	expect(stored(5000, 0), "t", many.String())
	db.Expect("TABLE total", "5004")

	for table, want := range map[string]string{
		"absent": refused(404, "42P01"), "t?database=absent": refused(404, "3D000"), "plain": refused(400, "42809"),
		"total": refused(400, "42809"), "t%20x": refused(400, "42602"), "%00": refused(400, "22021"),
	} {
		expect(want, table, `{"id": 9}`)
	}
	expect(stored(1, 0)+"}", "s.%22Log%22", `{"at": "2024-01-02T00:00:00"}`)
	expect(stored(1, 0)+`,"warnings"`, "s.%22Log%22", `{"at": "2024-01-01T00:00:00"}`)

	db.Must("ALTER TABLE t PAUSE", "ALTER TABLE t ADD COLUMN more int", "ALTER TABLE t ALTER u TYPE bigint", "DELETE FROM t WHERE id >= 100")
	expect(refused(503, "55000"), "t", `{"id": 9}`)
	db.Must("ALTER TABLE t RESUME", "TRUNCATE t")
	expect(stored(1, 0), "t", `{"id": 9, "more": 1}`)
	db.Expect("SELECT id, more FROM t", "9|1")
	for _, sql := range []string{
		"CREATE SOURCE x (n int) WITH (connector = 'webhook')", "CREATE SINK x FROM t WITH (connector = 'webhook')",
		"CREATE TABLE x (n int) WITH (connector = 'webhook') FORMAT PLAIN ENCODE CSV", "ALTER TABLE t SET (rate_limit = 1)",
	} {
		expectCode(db, sql, "0A000")
	}
	expectCode(db, "CREATE TABLE x (n int) WITH (connector = 'webhook', path = 'x')", "22023")
	expectCode(db, "CREATE TABLE x WITH (connector = 'webhook')", "42P16")
}

func basic(user, password string) []string {
	return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))}
}

func TestWebhookLogin(t *testing.T) {
	server := program.Serve(t, t.TempDir())
	db, send := server.Connect(), poster(t, server)
	expect := func(want string, headers ...string) {
		t.Helper()
		send(want, "t", `{"n": 1}`, headers...)
	}
	db.Must("CREATE TABLE t (n int) WITH (connector = 'webhook')", "CREATE ROLE app LOGIN PASSWORD 'one'", "CREATE ROLE bare LOGIN",
		"CREATE ROLE barred PASSWORD 'one'", "GRANT INSERT ON t TO bare, barred")
	expect(stored(1, 0))
	expect(stored(1, 0), "Origin", server.HTTP())
	expect(stored(1, 0), basic("bare", "")...)
	expect(refused(403, "42501"), "Origin", "https://site.example")
	expect(refused(403, "42501"), "Sec-Fetch-Site", "cross-site")
	expect(refused(401, "28000"), "Host", "site.example", "Origin", "http://site.example")
	expect(refused(401, "28000"), "X-Forwarded-For", "192.0.2.1")
	expect(refused(401, "28000"), "Authorization", "Bearer x")
	expect(refused(415, "0A000"), "Content-Type", "text/plain")
	expect(refused(401, "28P01"), basic("app", "two")...)
	expect(refused(401, "28000"), basic("barred", "one")...)
	expect(refused(403, "42501"), basic("app", "one")...)
	db.Must("GRANT INSERT ON t TO app", "ALTER ROLE millrace PASSWORD 'root'")
	expect(stored(1, 0), append(basic("app", "one"), "Host", "db.example")...)
	expect(refused(401, "28000"))
	db.Must("ALTER ROLE app PASSWORD 'two'")
	verifier, err := db.Query("SELECT rolpassword FROM pg_authid WHERE rolname = 'app'")
	program.Check(t, err)
	for _, wrong := range [][]string{basic("app", "one"), basic("app", verifier[0]), basic("bare", ""), basic("nobody", "two")} {
		expect(refused(401, "28P01"), wrong...)
	}
	expect(stored(1, 0), basic("app", "two")...)
	db.Must("ALTER ROLE app VALID UNTIL '2001-01-01'")
	expect(refused(401, "28P01"), basic("app", "two")...)
	db.Expect("SELECT count(*) FROM t", "5")
}

// TestWebhookThroughKills has senders that go on to the next row only once one is answered.
func TestWebhookThroughKills(t *testing.T) {
	data := t.TempDir()
	server := program.Serve(t, data)
	server.Connect().Must("CREATE TABLE t (sender int, n int, PRIMARY KEY (sender, n)) WITH (connector = 'webhook')")
	var answered [4]int
	for life := range 3 {
		var senders, busy sync.WaitGroup
		busy.Add(len(answered))
		for sender := range answered {
			senders.Go(func() {
				warm := sync.OnceFunc(busy.Done)
				defer warm()
				for sent := 0; ; sent++ {
					if got, _ := post(server, "t", fmt.Sprintf(`{"sender": %d, "n": %d}`, sender, answered[sender])); !strings.HasPrefix(got, "200") {
						return
					}
					if answered[sender]++; sent == 20 {
						warm()
					}
				}
			})
		}
		if busy.Wait(); life == 1 {
			server.Terminate()
		} else {
			server.Kill()
		}
		senders.Wait()
		server = program.Serve(t, data)
	}
	for sender, n := range answered {
		if n < 60 {
			t.Errorf("sender %d was answered only %d times", sender, n)
		}
		server.Connect().Expect(fmt.Sprintf("SELECT count(*) FROM t WHERE sender = %d AND n < %d", sender, n), fmt.Sprint(n))
	}
}
