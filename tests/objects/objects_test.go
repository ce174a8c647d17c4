package objects

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/tests/s3"
)

func TestObjects(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", s3.Access)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3.Secret)
	t.Setenv("AWS_SESSION_TOKEN", "")
	store, server := s3.Start(t), program.Serve(t, t.TempDir())
	server.Connect().Must(createLake(store))
	for name, test := range map[string]func(*program.Client, *s3.Server){
		"following": testFollowing, "snapshots": testSnapshots, "encodings": testEncodings, "refusals": testRefusals,
	} {
		t.Run(name, func(t *testing.T) { test(program.Connect(t, server.URL()), store) })
	}
}

// testFollowing has its keys from the environment, and its URL from a secret.
func testFollowing(c *program.Client, store *s3.Server) {
	store.Put("log/a.csv", "n\n1\n2")
	c.Must("CREATE SECRET place AS 's3://lake/log/'",
		fmt.Sprintf(`CREATE SOURCE log (n int) INCLUDE file AS origin
			WITH (connector = 'file', path = SECRET place, s3.endpoint_url = '%s') FORMAT PLAIN ENCODE CSV`, store.Endpoint),
		"CREATE MATERIALIZED VIEW early AS SELECT * FROM log")
	store.Put("log/0.csv", "n\n3\n")
	want := []string{"1|s3://lake/log/a.csv", "2|s3://lake/log/a.csv", "3|s3://lake/log/0.csv"}
	c.Await("SELECT * FROM early", want...)
	c.Must("CREATE MATERIALIZED VIEW late AS SELECT * FROM log")
	c.Expect("SELECT * FROM late", want...)
	c.Expect("SELECT * FROM log", want...)
	store.Put("log/a.csv", "n\n4\n")
	expectCode(c, "FLUSH", "55000")
	store.Remove("log/a.csv")
	c.Must("FLUSH", "DROP SOURCE log CASCADE")
}

func testSnapshots(c *program.Client, store *s3.Server) {
	store.PutAll(map[string]string{"data/prices/a.csv": "n\n1\n2\n", "data/prices/b.csv": "n\n3\n"})
	c.Must(`CREATE TABLE price (n int) WITH (connection = lake, path = './prices', mode = 'snapshot',
		refresh.interval.sec = 3600) FORMAT PLAIN ENCODE CSV`, "FLUSH")
	c.Expect("SELECT * FROM price", "1", "2", "3")
	store.Put("data/prices/a.csv", "n\n1\n4\n")
	store.Remove("data/prices/b.csv")
	c.Must("FLUSH")
	c.Expect("SELECT * FROM price", "1", "4")
}

// testEncodings writes each encoding in partitions, and reads it back.
func testEncodings(c *program.Client, store *s3.Server) {
	c.Must("CREATE TABLE sale (n int, day date, shop text) APPEND ONLY",
		"INSERT INTO sale VALUES (1, '2024-01-02', '../a b'), (2, '2024-01-02', NULL), (3, '2024-01-03', 'é')")
	for _, encoding := range []string{"json", "csv", "avro", "parquet"} {
		c.Must(fmt.Sprintf(`CREATE SINK to_%s FROM sale WITH (connection = lake, path = '%[1]s', partition_by = 'day, shop')
				FORMAT PLAIN ENCODE %[1]s`, encoding), "FLUSH",
			fmt.Sprintf(`CREATE SOURCE from_%s (n int, day date, shop text) INCLUDE file AS origin
				WITH (connection = lake, path = '%[1]s/*/*/') FORMAT PLAIN ENCODE %[1]s`, encoding))
		c.Expect("SELECT n, shop, split_part(origin, '/', 6), split_part(origin, '/', 7) FROM from_"+encoding,
			"1|../a b|day=2024-01-02|shop=..%2Fa%20b", "2||day=2024-01-02|shop=__HIVE_DEFAULT_PARTITION__",
			"3|é|day=2024-01-03|shop=é")
	}
	// A row that changes partition is deleted from the one and added to the other.
	c.Must("CREATE TABLE task (id int PRIMARY KEY, state text)", "INSERT INTO task VALUES (1, 'open')",
		`CREATE SINK tasks FROM task WITH (connection = lake, path = 'tasks', partition_by = 'state')
			FORMAT UPSERT ENCODE CSV (header = false)`, "FLUSH", "UPDATE task SET state = 'done'", "FLUSH")
	var got []string
	for _, key := range store.Keys("data/tasks/state=") {
		got = append(got, strings.Split(key, "/")[2]+" "+store.Get(key))
	}
	program.Check(c.T, program.Compare("tasks", got,
		[]string{"state=open upsert,1,open\n", "state=open delete,1,open\n", "state=done upsert,1,done\n"}))
}

func testRefusals(c *program.Client, store *s3.Server) {
	// This stands in for a namenode that hangs up.
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	program.Check(c.T, err)
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			conn.Close()
		}
	}()
	direct := fmt.Sprintf("connector = 'file', s3.endpoint_url = '%s', ", store.Endpoint)
	for options, code := range map[string]string{
		direct + "path = 's3://no-such-bucket/'":                                                       "58P01",
		direct + "path = 's3://lake/', s3.credentials.access = 'who', s3.credentials.secret = 'wrong'": "28000",
		direct + "path = 'local/'":                                                                     "22023",
		"connector = 'file', path = 's3://lake/'":                                                      "22023",
		"connection = lake, path = '../log/'":                                                          "22023",
		"connection = lake, path = 's3://lake/log/'":                                                   "22023",
		fmt.Sprintf("connector = 'file', path = 'hdfs://me@%s/a/'", rude.Addr()):                       "08006",
	} {
		expectCode(c, fmt.Sprintf("CREATE SOURCE bad (n int) WITH (%s) FORMAT PLAIN ENCODE CSV", options), code)
		expectCode(c, fmt.Sprintf("CREATE SINK bad AS SELECT 1 AS n WITH (%s) FORMAT DEBEZIUM ENCODE CSV", options), code)
	}
	expectCode(c, `CREATE SINK bad AS SELECT 1 AS n WITH (connection = lake, path = 'x', partition_by = 'm')
		FORMAT DEBEZIUM ENCODE CSV`, "42703")
	shown, err := c.Query("SHOW CREATE CONNECTION lake")
	if err != nil || strings.Contains(shown[0], s3.Secret) || strings.Contains(shown[0], s3.Access) {
		c.T.Errorf("got %q, %v", shown, err)
	}
}

func expectCode(c *program.Client, sql, code string) {
	c.T.Helper()
	if err := c.Exec(sql); program.SQLState(err) != code {
		c.T.Errorf("got %v, want %s from %s", err, code, sql)
	}
}
