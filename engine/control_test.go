package engine_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/engine"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCredentialsAreRotatedAndNeverShown(t *testing.T) {
	const wrong = "chaff-not-grain"
	k, db := kafkatest.Start(t, kafkatest.Config{SASL: "PLAIN"}), open(t, 2)
	var log, shown bytes.Buffer
	db.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
	db.restart()
	expect := func(sql, want string) {
		t.Helper()
		db.client("").expectTranscript(sql, want)
		shown.Write(db.client("").out.Bytes())
	}
	k.Topic("in", 1)
	k.Topic("out", 1)
	k.Send("in", 0, `{"n": 1}`)
	connect := fmt.Sprintf(`WITH (type = 'kafka', properties.bootstrap.server = '%s', properties.sasl.mechanism = 'PLAIN',
		properties.sasl.username = '%s', properties.sasl.password = `, k.Servers(), kafkatest.User)
	expect(`CREATE CONNECTION literal `+connect+`'`+wrong+`')`, "ERROR 28")
	db.client("").must(`CREATE CONNECTION literal %[1]s'%[2]s'); CREATE SECRET p AS '%[2]s'; CREATE CONNECTION c %[1]sSECRET p);
		CREATE SOURCE s (n int) WITH (connection = c, topic = 'in') FORMAT PLAIN ENCODE JSON;
		CREATE SINK k FROM s WITH (connection = c, topic = 'out') FORMAT PLAIN ENCODE JSON; FLUSH`, connect, kafkatest.Password)
	onOneLine := strings.ReplaceAll(connect, "\n\t\t", " ")
	expect(`SHOW CREATE CONNECTION literal`, "literal|CREATE CONNECTION literal "+onOneLine+"'[hidden]')")
	expect(`ALTER SOURCE s SET (properties.sasl.username = 'x')`, `ERROR 22023: option "properties.sasl.username" is also given in connection c`)
	expect(`ALTER CONNECTION c SET (properties.sasl.password = '`+wrong+`')`, "ERROR 28")

	expect(`ALTER SECRET p AS '`+wrong+`'`, "WARNING 01000: connection c does not work with the new value")
	k.Send("in", 0, `{"n": 2}`)
	expect(`FLUSH`, "ERROR 28")
	expect(`SELECT state, last_error FROM mr_catalog.sources`, "failing|")
	expect(`ALTER SECRET p AS '`+kafkatest.Password+`'; ALTER SINK k SET (connection = literal); FLUSH; SELECT 1`, "1\n")
	if got := k.Consume("out"); len(got) != 2 {
		t.Errorf("the sink wrote %d messages, want 2", len(got))
	}
	offsets, err := k.Admin().FetchOffsets(t.Context(), "millrace-s")
	if at, _ := offsets.Lookup("in", 0); err != nil || at.At != 2 {
		t.Errorf("the consumer group is at %d, want 2: %v", at.At, err)
	}

	db.stop()
	everything := append(log.Bytes(), shown.Bytes()...)
	err = filepath.WalkDir(db.options.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			everything = append(everything, content...)
		}
		return err
	})
	if err != nil || bytes.Contains(everything, []byte(kafkatest.Password)) || bytes.Contains(everything, []byte(wrong)) {
		t.Errorf("a password was shown, logged or stored, or: %v", err)
	}
	db.start()
}

func TestSecretAddressIsNeverShown(t *testing.T) {
	k, db := kafkatest.Start(t, kafkatest.Config{}), open(t, 1)
	var shown bytes.Buffer
	db.options.Logger = slog.New(slog.NewTextHandler(&shown, nil))
	db.restart()
	k.Topic("t", 1)
	k.Send("t", 0, `{"n": 1}`)
	c, address := db.client(""), k.Servers()
	const topic = `WITH (connector = 'kafka', topic = 't', properties.bootstrap.server = SECRET bs) FORMAT PLAIN ENCODE JSON`
	c.must(`CREATE SECRET bs AS 'PLAINTEXT://%s'; CREATE SOURCE s (n int) %s; CREATE MATERIALIZED VIEW v AS SELECT * FROM s`,
		address, topic)
	k.Stop()
	var transcripts string
	for _, sql := range []string{
		`CREATE MATERIALIZED VIEW w AS SELECT * FROM s`, `SELECT * FROM s`, `FLUSH`, `SELECT * FROM mr_catalog.sources`,
		`CREATE SOURCE again (n int) ` + topic, `CREATE SINK k FROM v ` + topic,
	} {
		c.verbose = true
		got, _ := c.run(t.Context(), sql)
		if transcripts += got; !strings.Contains(got, "[hidden]") {
			t.Errorf("%s gave %s", sql, got)
		}
	}
	db.stop()
	if everything := transcripts + shown.String(); strings.Contains(everything, address) {
		t.Errorf("the address is in:\n%s", everything)
	}
	db.start()
}

func TestRegistryConnection(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := http.StatusNotFound, `{"error_code": 40403, "message": "Schema not found"}`
		if _, password, _ := r.BasicAuth(); password != "right" {
			status, body = http.StatusUnauthorized, "{}"
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	defer registry.Close()
	k, c := kafkatest.Start(t, kafkatest.Config{}), open(t, 1).client("")
	k.Topic("t", 1)
	options := fmt.Sprintf(`schema.registry = '%s', schema.registry.username = 'u', schema.registry.password = `, registry.URL)
	source := strings.Replace(fromTopic(k.Servers(), ""), "JSON", "AVRO", 1)
	c.expectTranscript(`CREATE CONNECTION r WITH (type = 'schema_registry', `+options+`'wrong')`, "ERROR 28000")
	c.must(`CREATE CONNECTION r WITH (type = 'schema_registry', %[1]s'right');
		CREATE SOURCE a (n int) %[2]s (connection = r); CREATE SOURCE b (n int) %[2]s (%[1]s'right')`, options, source)
	c.expectTranscript(`SHOW CREATE SOURCE b`, "b|CREATE SOURCE b (\n    n integer\n) "+source+" ("+options+"'[hidden]')")
	c.expectTranscript(`DROP CONNECTION r`, "ERROR 2BP01")
}

func TestLostKeyFailsOnlyWhatNeedsIt(t *testing.T) {
	db, path := open(t, 1), filepath.Join(t.TempDir(), "in.jsonl")
	writeFile(t, path, "{\"n\": 1}\n")
	db.client("").must(`CREATE SECRET rate AS '100000'; CREATE TABLE t (n int);
		CREATE SOURCE s (n int) WITH (connector = 'file', path = '%s', rate_limit = SECRET rate) FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s`, path)
	key := db.options.SecretKeyFile
	if info, err := os.Stat(key); err != nil || info.Mode().Perm() != 0o600 || os.Remove(key) != nil {
		t.Fatal(info, err)
	}
	db.restart()
	db.client("").expectTranscript(`INSERT INTO t VALUES (1); TABLE v; FLUSH`, "1\nERROR F0000: source s is failing: could not read the secret key file")
	db.client("").expectTranscript(`ALTER SECRET rate AS '5'`, "ERROR F0000: could not read")
	writeFile(t, key, "another key that is long enough")
	writeFile(t, path, "{\"n\": 1}\n{\"n\": 2}\n")
	db.restart()
	db.client("").expectTranscript(`CREATE SECRET other AS 'x'`, "ERROR F0000: a secret was encrypted with another key")
	db.client("").expectTranscript(`ALTER SECRET rate AS '5000'; FLUSH; TABLE v`, "3\n")

	inside := engine.Options{Dir: t.TempDir(), Workers: 1}
	inside.SecretKeyFile = filepath.Join(inside.Dir, "sub", "key")
	if _, err := engine.Open(inside); err == nil || !strings.Contains(err.Error(), "inside the data folder") {
		t.Errorf("got %v", err)
	}
}

func TestSourceStopsBeforeALongRunOfFailures(t *testing.T) {
	good := "{\"n\": 1}\n"
	for name, bad := range map[string]string{
		"broken":        "{oops\n",
		"bad values":    "{\"n\": \"x\"}\n",
		"across chunks": "{oops" + strings.Repeat(" ", 2000) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			db, path := open(t, 2), filepath.Join(t.TempDir(), "in.jsonl")
			text := good + strings.Repeat(bad, 999) + good
			writeFile(t, path, text)
			db.client("").must(`CREATE SOURCE s (n int) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
				CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s`, path)
			const status = `SELECT sum, count, position FROM v, mr_catalog.rejected_counts, mr_catalog.sources`
			db.stop()
			text += strings.Repeat(good, 8)
			writeFile(t, path, text+strings.Repeat(bad, 1000)+good)
			for db.start(); db.options.Workers < 4; db.restart() {
				db.client("").expectTranscript(`FLUSH`, "ERROR 22000: source s is failing: 1000 records in a row could not be decoded, such as "+path+":1010: ")
				db.client("").expectTranscript(status, fmt.Sprintf("10|999|%d\n", len(text)))
				db.options.Workers++
			}
			db.stop()
			text += strings.Repeat(good, 1000) + strings.Repeat(bad, 600)
			writeFile(t, path, text)
			db.start()
			db.client("").expectTranscript(`FLUSH; `+status, fmt.Sprintf("1010|1599|%d\n", len(text)))

			// A run goes on over a restart.
			db.stop()
			writeFile(t, path, text+strings.Repeat(bad, 400)+good)
			db.start()
			db.client("").expectTranscript(`FLUSH`, "ERROR 22000")
			db.client("").expectTranscript(`ALTER SOURCE s SET (max_failures = 0); FLUSH; CREATE MATERIALIZED VIEW w AS SELECT sum(n) FROM s;
				SELECT * FROM v, w`, "1011|1011\n")
		})
	}
}

func TestOneViewsBadValuesStopNoOther(t *testing.T) {
	k, c := kafkatest.Start(t, kafkatest.Config{}), open(t, 2).client("")
	k.Topic("t", 1)
	c.must(`CREATE SOURCE s (a int, b int) %s; CREATE MATERIALIZED VIEW a AS SELECT sum(a) FROM s;
		CREATE MATERIALIZED VIEW b AS SELECT sum(b) FROM s`, fromTopic(k.Servers(), ", max_failures = 2"))
	half := `{"a": 1, "b": "x"}`
	k.Send("t", 0, half, half, half, `{"a": 1, "b": 1}`, "oops", "oops", half)
	c.expectTranscript(`FLUSH`, "ERROR 22000")
	c.expectTranscript(`SELECT a.*, b.*, position FROM a, b, mr_catalog.sources`, "4|1|4\n")
	c.expectTranscript(`ALTER SOURCE s SET (max_failures = 3); FLUSH; SELECT a.*, state FROM a, mr_catalog.sources`, "5|running\n")
}

func TestRateLimitsStopWithinAChunk(t *testing.T) {
	const rows = 3000
	db, dir := open(t, 2), t.TempDir()
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "{\"n\":%d,\"at\":%d}\n", i, 1700000000+i)
	}
	c := db.client("")
	c.must(`CREATE SOURCE s (n int, at timestamptz, WATERMARK FOR at AS at)
			WITH (connector = 'file', path = '%[1]s/*.jsonl', rate_limit = 20) FORMAT PLAIN ENCODE JSON (epoch_unit = 's');
		CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM s;
		CREATE SINK k AS SELECT n FROM s WITH (connector = 'file', path = '%[1]s/out/') FORMAT PLAIN ENCODE JSON`, dir)
	writeFile(t, filepath.Join(dir, "in.jsonl"), text.String())
	for c.must("SELECT count > 2 FROM v") == "f\n" {
		c.must("SELECT pg_sleep(0.01)")
	}
	c.expectTranscript(`ALTER SOURCE s PAUSE; CREATE MATERIALIZED VIEW w AS SELECT count(*), sum(n) FROM s;
		SELECT v.sum = w.sum AND v.count < 2000 FROM v, w`, "t\n")
	c.must(`ALTER SINK k SET sink_rate_limit TO 10; ALTER SOURCE s SET (rate_limit = 100000); ALTER SOURCE s RESUME`)
	db.restart()
	db.client("").expectTranscript(`ALTER SINK k SET (rate_limit = -1); FLUSH; SELECT * FROM v, w`, "3000|4498500|3000|4498500\n")
	if out, err := os.ReadFile(filepath.Join(dir, "out", "k-000001.jsonl")); bytes.Count(out, []byte("\n")) != rows {
		t.Errorf("the sink wrote %d bytes: %v", len(out), err)
	}
}

func TestPatientSinkDeliversAtShutdown(t *testing.T) {
	db, dir := open(t, 1), t.TempDir()
	db.client("").must(`CREATE TABLE t (n int) APPEND ONLY;
		CREATE SINK k FROM t WITH (connector = 'file', path = '%s/', rollover_interval = '1 hour') FORMAT PLAIN ENCODE PARQUET;
		INSERT INTO t VALUES (1); FLUSH; INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)`, dir)
	db.restart()
	if files, _ := filepath.Glob(filepath.Join(dir, "*.parquet")); len(files) != 2 {
		t.Errorf("got %q, want two files", files)
	}
}
