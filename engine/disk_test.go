package engine_test

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// await asks until a statement gives a transcript.
func (c *client) await(sql, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got, _ := c.run(c.t.Context(), sql); got == want {
			return
		}
	}
	c.t.Fatalf("%s: got %q, want %q", sql, &c.out, want)
}

func TestFullDisk(t *testing.T) {
	db, in := open(t, 2), t.TempDir()
	var free atomic.Int64
	free.Store(1 << 40)
	db.options.FreeSpace = func() (int64, error) { return free.Load(), nil }
	db.restart()
	writeFile(t, filepath.Join(in, "1.jsonl"), `{"n": 1}`+"\n")
	db.client("").must(`CREATE SOURCE hit (n int) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM hit; CREATE MATERIALIZED VIEW spare AS TABLE hit;
		CREATE TABLE item (n int); CREATE TABLE junk (n int); INSERT INTO item VALUES (1)`, in)

	setPassword := func() {
		if err := db.engine.SetPassword(t.Context(), "the same"); err != nil {
			t.Fatal(err)
		}
	}
	setPassword()

	free.Store(70 << 20)
	writeFile(t, filepath.Join(in, "2.jsonl"), `{"n": 2}`+"\n")
	db.client("").await("SELECT state, last_error LIKE '%No space left on device' FROM mr_catalog.sources", "paused|t\n")
	for _, drop := range []string{"DROP MATERIALIZED VIEW spare", "DROP TABLE junk"} {
		c := db.client("")
		for _, sql := range []string{"INSERT INTO item VALUES (2)", "CREATE MATERIALIZED VIEW more AS TABLE item", "FLUSH"} {
			c.expectTranscript(sql, "ERROR 53100")
		}
		c.expectRows(drop+"; TABLE item; TABLE total", "1 1")
		db.restart()
	}

	free.Store(20 << 20)
	db.restart()
	setPassword()

	free.Store(1 << 40)
	c := db.client("")
	c.await("TABLE total", "3\n")
	c.expectRows("INSERT INTO item VALUES (2); SELECT sum(n) FROM item; SELECT state FROM mr_catalog.sources", "3 running")
}

func TestDamagedBlockIsNamedAndNeverServed(t *testing.T) {
	db := open(t, 1)
	db.client("").must(`CREATE TABLE harmed (id int PRIMARY KEY, t text); CREATE TABLE later (t text);
		INSERT INTO harmed SELECT i, md5(i::text) FROM generate_series(1, 5000) i;
		INSERT INTO later SELECT md5('x' || i) FROM generate_series(1, 5000) i`)
	db.stop()
	sum := md5.Sum([]byte("2500"))
	flipBit(t, db.options.Dir, []byte(hex.EncodeToString(sum[:]))[8:24])
	db.start()

	c := db.client("")
	for _, sql := range []string{
		"SELECT max(t) FROM harmed", "SELECT t FROM harmed WHERE id = 2500", "UPDATE harmed SET t = '' WHERE id = 2500",
		"CREATE MATERIALIZED VIEW v AS SELECT max(t) FROM harmed",
	} {
		c.expectTranscript(sql, "ERROR XX001: table harmed is damaged: block ")
	}
	c.expectRows("SELECT length(t) FROM harmed WHERE id = 5000; SELECT count(DISTINCT t) FROM later", "32 5000")
	c.expectRows("DROP TABLE harmed; INSERT INTO later VALUES ('y'); SELECT max(t) FROM later", "y")
}

// flipBit damages the place in the store's value logs that holds some bytes.
func flipBit(t *testing.T, dir string, where []byte) {
	logs, _ := filepath.Glob(filepath.Join(dir, "badger", "*.vlog"))
	for _, log := range logs {
		if content, err := os.ReadFile(log); err == nil && bytes.Contains(content, where) {
			content[bytes.Index(content, where)] ^= 1
			writeFile(t, log, string(content))
			return
		}
	}
	t.Fatalf("no value log holds %q", where)
}

func TestSecondEngineIsRefused(t *testing.T) {
	db := open(t, 1)
	if _, err := engine.Open(db.options); !pgerr.Is(err, pgerr.ObjectInUse) {
		t.Errorf("got %v, want 55006", err)
	}
	db.client("").expectRows("CREATE TABLE t (n int); INSERT INTO t VALUES (1); TABLE t", "1")
}
