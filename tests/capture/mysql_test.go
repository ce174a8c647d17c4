package capture

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/mariadb"
	"github.com/millrace-db/millrace/tests/program"
)

// mysqlPair is a MariaDB or MySQL, and a Millrace with a connection to it as a user who has the least that it needs.
type mysqlPair struct {
	t      *testing.T
	my     *mariadb.Server
	up     *mariadb.Client
	data   string
	server *program.Server
	down   *program.Client
}

func newMySQLPair(t *testing.T) *mysqlPair {
	t.Parallel()
	p := &mysqlPair{t: t, my: mariadb.Start(t), data: t.TempDir()}
	p.up = p.my.Connect()
	p.up.Must("CREATE USER reader IDENTIFIED BY 'secret'", "GRANT SELECT ON shop.* TO reader",
		"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader")
	if p.my.IsMySQL {
		p.up.Must("GRANT LOCK TABLES ON shop.* TO reader")
	}
	p.serve()
	p.down.Must("CREATE CONNECTION my WITH (type = 'mysql-cdc', " + p.options() + ")")
	return p
}

func (p *mysqlPair) options() string {
	return fmt.Sprintf("hostname = '127.0.0.1', port = %d, username = 'reader', password = 'secret', database.name = 'shop'", p.my.Port)
}

func (p *mysqlPair) serve() {
	p.server = program.Serve(p.t, p.data)
	p.down = p.server.Connect()
}

// whileDown leaves some work to be read from the log after all of it is done.
func (p *mysqlPair) whileDown(work func()) {
	p.server.Terminate()
	work()
	p.serve()
}

func (p *mysqlPair) restart(crash bool, settings ...string) {
	p.my.Restart(crash, settings...)
	p.up = p.my.Connect()
}

func fromMySQL(table string) string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %[1]s WITH (connection = my, table.name = '%[1]s')", table)
}

// expectEqual compares the answers to some queries, after FLUSH.
func (p *mysqlPair) expectEqual(queries ...string) {
	p.t.Helper()
	p.down.Must("FLUSH")
	for _, sql := range queries {
		p.down.Expect(sql, p.up.Rows(sql)...)
	}
}

// expectStopped waits for a table to stop, for a reason that has some words.
func (p *mysqlPair) expectStopped(table, words string) {
	p.t.Helper()
	from := " FROM mr_catalog.sources WHERE name = '" + table + "'"
	p.down.Await("SELECT name, state"+from, table+"|stopped")
	if reason, err := p.down.Query("SELECT last_error" + from); err != nil || !strings.Contains(reason[0], words) {
		p.t.Errorf("%s stopped because %q, want %q: %v", table, reason, words, err)
	}
}

func TestMySQLChanges(t *testing.T) {
	p := newMySQLPair(t)
	if p.my.IsMySQL { // With GTIDs it refuses the transactions that log what they roll back.
		p.restart(false, "--gtid-mode=OFF", "--enforce-gtid-consistency=OFF")
	}
	p.up.Must("CREATE TABLE doc (docId int, Part varchar(5), body text, n int, twice int AS (n * 2), thrice int AS (n * 3) STORED, PRIMARY KEY (Part, docId))",
		"CREATE TABLE bag (n int, body text)", "CREATE TABLE plain (n int) ENGINE = MyISAM",
		"CREATE DATABASE other", "CREATE TABLE other.doc (n int)",
		"INSERT INTO doc (docId, Part, body, n) VALUES (1, 'a', 'one', 0), (1, 'b', NULL, 0)", "INSERT INTO bag VALUES (1, ''), (1, ''), (2, NULL)")
	p.down.Must(fromMySQL("doc"), fromMySQL("bag"),
		`CREATE TABLE slim (n bigint, "docId" int, PART text) WITH (connector = 'mysql-cdc', table.name = 'doc', server.id = 7, `+p.options()+")")
	p.up.Must("CREATE VIEW slim AS SELECT n, docId, Part FROM doc")
	compress := "SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10"
	if p.my.IsMySQL {
		compress = "SET binlog_transaction_compression = ON"
	}
	for _, changes := range []string{
		"DO 0", "UPDATE doc SET n = 1; UPDATE bag SET n = n + 1", "UPDATE doc SET docId = docId + 100, Part = upper(Part)",
		"DELETE FROM doc WHERE part = 'b'; DELETE FROM bag WHERE body = '' LIMIT 1; FLUSH BINARY LOGS",
		"INSERT INTO other.doc VALUES (1); TRUNCATE other.doc; DROP TABLE other.doc; CREATE TABLE copy AS SELECT * FROM bag",
		"BEGIN; UPDATE doc SET n = 2; SAVEPOINT s; UPDATE doc SET body = 'undone'; INSERT INTO plain VALUES (1); ROLLBACK TO S; UPDATE bag SET n = 9; COMMIT",
		"BEGIN; DELETE FROM bag; INSERT INTO plain VALUES (2); CREATE TEMPORARY TABLE scratch (n int); ROLLBACK",
		"XA START 'a'; UPDATE doc SET n = 3; XA END 'a'; XA COMMIT 'a' ONE PHASE",
		"XA START 'b'; DELETE FROM copy; XA END 'b'; XA PREPARE 'b'; XA COMMIT 'b'",
		compress + "; REPLACE INTO doc (docId, Part, body) VALUES (101, 'A', repeat('long', 5000)); ALTER TABLE bag COMMENT 'a bag of rows'",
		"TRUNCATE doc; /* all */ TRUNCATE TABLE `shop`.`bag`; INSERT INTO bag VALUES (5, 'after')",
		"SET GLOBAL binlog_checksum = NONE; INSERT INTO doc (docId, Part) VALUES (7, '')",
	} {
		p.up.Must(strings.Split(changes, "; ")...)
		p.expectEqual("SELECT docId, Part, body, n, thrice FROM doc", "SELECT * FROM slim", "SELECT * FROM bag")
	}
	p.down.Expect(`SELECT "docId" FROM slim`, "7")
	p.down.Expect("TABLE mr_catalog.rejected_counts")
	p.down.Await("SELECT DISTINCT lag, retained_bytes > 1000 FROM mr_catalog.sources", "0|t")
}

func TestMySQLRefusals(t *testing.T) {
	p := newMySQLPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY, n int, v int AS (n + 1))", "CREATE VIEW v AS SELECT * FROM t",
		"CREATE TABLE plain (n int) ENGINE = MyISAM", "CREATE TABLE moods (id int, mood enum('😀', 'sad'))",
		"CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)")
	const from = " WITH (connection = my, table.name = 't')"
	direct := "CREATE TABLE t WITH (connector = 'mysql-cdc', table.name = 't', " + p.options()
	for sql, code := range map[string]string{
		fromMySQL("missing"): "42P01", fromMySQL("v"): "42809", fromMySQL("plain"): "0A000", fromMySQL("child"): "42P16",
		fromMySQL("moods"): "0A000", "CREATE TABLE t (id int, v int)" + from: "42703", "CREATE TABLE t (n int)" + from: "42P16",
		direct + ", server.id = 0)": "22023", direct + ", ssl.mode = 'verify-full')": "08006", direct + ", ssl.mode = 'verify-ca')": "08006",
		strings.Replace(direct, "secret", "wrong", 1) + ")": "28P01",
	} {
		expectCode(p.down, sql, code)
	}
	p.down.Must("CREATE TABLE child WITH (connection = my, table.name = 'child', foreign.key.cascades = 'ignore')",
		"CREATE TABLE moods (id int) WITH (connection = my, table.name = 'moods')")
	for setting, value := range map[string]string{"binlog_format": "MIXED", "binlog_row_image": "MINIMAL"} {
		p.up.Must("SET @was = @@global."+setting, "SET GLOBAL "+setting+" = "+value)
		expectCode(p.down, fromMySQL("t"), "55000")
		p.up.Must("SET GLOBAL " + setting + " = @was")
	}
	p.up.Must("REVOKE REPLICATION SLAVE ON *.* FROM reader")
	expectCode(p.down, fromMySQL("t"), "42501")
	for _, setting := range []string{"--binlog-ignore-db=shop", "--skip-log-bin"} {
		p.restart(false, setting)
		expectCode(p.down, fromMySQL("t"), "55000")
	}
	p.expectStopped("child", "the log is off")
}

func TestMySQLSnapshotWaitsForPreparedTransactions(t *testing.T) {
	p := newMySQLPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY)", "XA START 'a'", "INSERT INTO t VALUES (1)", "XA END 'a'", "XA PREPARE 'a'")
	created := p.down.Start(fromMySQL("t"))
	time.Sleep(500 * time.Millisecond)
	p.my.Connect().Must("INSERT INTO t VALUES (2)") // and other writers do not
	p.up.Must("XA COMMIT 'a'")
	program.Check(t, <-created)
	p.expectEqual("SELECT * FROM t")
}

func TestMySQLOverTLS(t *testing.T) {
	p, folder := newMySQLPair(t), t.TempDir()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	program.Check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "shop"}, NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	program.Check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	program.Check(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(folder, kind[:4])
		program.Check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	certificate := write("CERTIFICATE", signed)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY)", "ALTER USER reader REQUIRE SSL", "CREATE TABLE cache (n int) ENGINE = MEMORY")
	p.restart(false, "--ssl-cert="+certificate, "--ssl-key="+write("PRIVATE KEY", private))
	create := func(name, options string) string {
		return fmt.Sprintf("CREATE TABLE %s WITH (connector = 'mysql-cdc', table.name = 't', %s, %s)", name, p.options(), options)
	}
	expectCode(p.down, create("t", "ssl.mode = 'disabled'"), "28P01")
	expectCode(p.down, create("t", "ssl.mode = 'verify-ca'"), "08006")
	p.down.Must(fromMySQL("t"), create("required", "ssl.mode = 'required'"),
		create("ca", "ssl.mode = 'verify-ca', ssl.root.cert = '"+certificate+"'"),
		create("named", "ssl.mode = 'verify-full', ssl.root.cert = '"+certificate+"'"))
	// The first use of a MEMORY table after a restart logs a statement that empties it.
	p.up.Must("SELECT * FROM cache", "INSERT INTO t VALUES (1)")
	p.down.Must("FLUSH")
	p.down.Expect("SELECT * FROM t, required, ca, named", "1|1|1|1")
}

func TestMySQLLostPosition(t *testing.T) {
	p := newMySQLPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	p.down.Must(fromMySQL("t"), "CREATE MATERIALIZED VIEW total AS SELECT sum(id) FROM t")
	purge := func() {
		// MariaDB keeps a file until its transactions are known to be durable.
		for p.up.Must("FLUSH BINARY LOGS"); len(p.up.Rows("SHOW BINARY LOGS")) > 1; time.Sleep(20 * time.Millisecond) {
			p.up.Must("FLUSH ENGINE LOGS", "PURGE BINARY LOGS BEFORE now() + INTERVAL 1 DAY")
		}
	}
	reset := func() {
		time.Sleep(time.Second) // for the new file to be of another second
		p.up.Must(map[bool]string{false: "RESET MASTER", true: "RESET BINARY LOGS AND GTIDS"}[p.my.IsMySQL])
		p.up.Must("CREATE TABLE IF NOT EXISTS filler (body text)", "INSERT INTO filler VALUES (repeat('x', 50000))")
	}
	// In the first the file is there again and long enough, and in the last it is not there.
	losses := []func(){reset, purge, reset}
	if !p.my.IsMySQL {
		losses = append(losses, func() { p.up.Must("SET GLOBAL server_id = 2") })
	}
	for i, lose := range losses {
		p.whileDown(func() {
			p.up.Must("UPDATE t SET id = id + 1")
			lose()
		})
		expectCode(p.down, "FLUSH", "55000")
		p.expectStopped("t", []string{"was reset", "was purged", "was reset", "this is another server"}[i])
		p.down.Expect("TABLE total", fmt.Sprint(i+1))
		p.down.Must("ALTER TABLE t RESNAPSHOT")
		p.down.Expect("TABLE total", fmt.Sprint(i+2))
	}

	p.up.Must("FLUSH BINARY LOGS")
	p.down.Must("FLUSH")
	p.whileDown(func() {
		files := p.up.Rows("SHOW BINARY LOGS")
		last, _, _ := strings.Cut(files[len(files)-1], "|")
		p.up.Must("INSERT INTO t VALUES (100)", "PURGE BINARY LOGS TO '"+last+"'")
	})
	p.expectEqual("SELECT * FROM t")
	if p.my.IsMySQL { // Some versions of MariaDB refuse while they have a reader.
		reset()
		p.expectStopped("t", "is lost")
	}
}
