package main

import (
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

const reachingPipeline = `
CREATE SECRET password AS 'hunter2';
CREATE CONNECTION broker WITH (type = 'kafka', properties.bootstrap.server = :'address');
CREATE CONNECTION registry WITH (type = 'schema_registry', schema.registry = :'url');
CREATE SOURCE s (a int) WITH (connection = broker, topic = 's') FORMAT PLAIN ENCODE AVRO (connection = registry);
CREATE SOURCE f (a int) WITH (connector = 'file', path = 'missing.jsonl') FORMAT PLAIN ENCODE JSON;
CREATE TABLE t (a int PRIMARY KEY) WITH (connection = broker, topic = 't') FORMAT UPSERT ENCODE JSON;
CREATE MATERIALIZED VIEW v AS SELECT s.a FROM s JOIN t FOR SYSTEM_TIME AS OF PROCTIME() ON s.a = t.a;
CREATE SINK k FROM v WITH (connection = broker, topic = 'k') FORMAT PLAIN ENCODE JSON;
CREATE SINK o FROM v WITH (connector = 'file', path = 'out/', after = k) FORMAT PLAIN ENCODE JSON;
CREATE TABLE copied AS SELECT * FROM s;
SELECT * INTO again FROM f;
INSERT INTO copied SELECT * FROM s;
ALTER CONNECTION broker SET (properties.client.id = 'other');
ALTER CONNECTION registry SET (schema.registry.username = 'me', schema.registry.password = SECRET password);
ALTER SECRET password AS 'other';
ALTER SOURCE s SET (rate_limit = 5);
CREATE DATABASE other;
DROP DATABASE other;
SELECT * FROM s;
FLUSH;
`

// TestNothingOutsideIsReached gives check and test a pipeline whose every address is that of one listener.
func TestNothingOutsideIsReached(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	var calls atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			conn.Close()
		}
	}()
	t.Chdir(t.TempDir())
	t.Setenv("MILLRACE_VAR_address", listener.Addr().String())
	t.Setenv("MILLRACE_VAR_url", "http://"+listener.Addr().String())
	write(t, "p.sql", reachingPipeline)
	write(t, "p.slt", "include p.sql\n\nstatement ok\nINSERT INTO t VALUES (1)\n\n"+
		"statement ok\nINSERT INTO s VALUES (1), (2)\n\n"+
		"statement ok\nFLUSH\n\nquery I\nSELECT * FROM k UNION ALL SELECT * FROM o\n----\n1\n1\n")
	write(t, "q.sql",
		"CREATE SOURCE q WITH (connection = broker, topic = 'q') FORMAT PLAIN ENCODE AVRO (connection = registry)")
	write(t, "q.slt", "include p.sql\ninclude q.sql\n")

	contains(t, shell(t, strings.Fields("millrace check p.sql q.sql"), ""), "|0 errors and 1 warning in 2 files")
	contains(t, shell(t, strings.Fields("millrace test p.slt"), ""), "|ok   p.slt: 4 passed|")
	contains(t, shell(t, strings.Fields("millrace test q.slt"), ""), "a fixture whose columns are in a schema registry")
	if left, _ := os.ReadDir("."); calls.Load() > 0 || len(left) != 4 {
		t.Errorf("%d connections were made, and the folder holds %v", calls.Load(), left)
	}
}
