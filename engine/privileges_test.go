package engine_test

import (
	"strings"
	"testing"
)

const privilegedObjects = `
CREATE ROLE ann LOGIN; CREATE ROLE team; CREATE SCHEMA own AUTHORIZATION ann; CREATE SCHEMA closed;
CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1);
CREATE TABLE closed.t (n int); GRANT SELECT ON closed.t TO PUBLIC;
CREATE TABLE counted (id serial, n int); GRANT INSERT ON counted TO ann;
CREATE TABLE readable (id int PRIMARY KEY, n int); GRANT SELECT ON readable TO ann;
CREATE TABLE writable (id int PRIMARY KEY, n int); GRANT INSERT, UPDATE, DELETE ON writable TO ann;
CREATE TABLE click (at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
CREATE VIEW plain AS TABLE t; CREATE MATERIALIZED VIEW kept AS TABLE t; CREATE SEQUENCE s;
CREATE TYPE mood AS ENUM ('ok'); REVOKE ALL ON TYPE mood FROM PUBLIC;
CREATE FUNCTION one() RETURNS int RETURN 1; REVOKE ALL ON FUNCTION one FROM PUBLIC;
CREATE FUNCTION total() RETURNS bigint RETURN (SELECT sum(n) FROM t);
CREATE FUNCTION trusted() RETURNS bigint SECURITY DEFINER RETURN (SELECT sum(n) FROM t);
REVOKE ALL ON FUNCTION trusted FROM PUBLIC;
CREATE VIEW totalled AS SELECT total(); GRANT SELECT ON totalled TO ann;
CREATE SOURCE src (n int) WITH (connector = 'file', path = '$DIR/') FORMAT PLAIN ENCODE JSON;
CREATE SINK out FROM t WITH (connector = 'blackhole');
CREATE CONNECTION files WITH (type = 'file', root = '$DIR'); CREATE SECRET pace AS '1000';
REVOKE TEMPORARY ON DATABASE millrace FROM PUBLIC;
`

// privileges lists statements, each with what must be done before ann may run it.
var privileges = []struct{ statement, permit string }{
	{"SELECT count(*) FROM t", "GRANT SELECT ON t TO ann"},
	{"SELECT 1 WHERE EXISTS (TABLE t)", "GRANT SELECT ON t TO PUBLIC"},
	{"WITH unread AS (TABLE t) TABLE unread", "GRANT SELECT ON t TO team; GRANT team TO ann"},
	{"EXPLAIN TABLE t", "GRANT pg_read_all_data TO ann"},
	{"COPY t TO STDOUT", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO ann"},
	{"COPY t FROM STDIN", "GRANT INSERT ON t TO ann"},
	{"INSERT INTO t VALUES (2)", "GRANT INSERT ON t TO ann"},
	{"INSERT INTO t VALUES (2)", "GRANT pg_write_all_data TO ann"},
	{"UPDATE t SET n = 2", "GRANT UPDATE ON t TO ann"},
	{"DELETE FROM t", "GRANT DELETE ON t TO ann"},
	{"TRUNCATE t", "GRANT TRUNCATE ON t TO ann"},
	{"UPDATE writable SET n = n + 1", "GRANT SELECT ON writable TO ann"},
	{"UPDATE writable SET n = 1 WHERE id = 1", "GRANT SELECT ON writable TO ann"},
	{"UPDATE writable w SET n = (SELECT max(n) FROM readable WHERE id = w.id)", "GRANT SELECT ON writable TO ann"},
	{"UPDATE writable w SET (id, n) = (SELECT id, w.n FROM readable)", "GRANT SELECT ON writable TO ann"},
	{"DELETE FROM writable w WHERE EXISTS (SELECT FROM readable WHERE id = w.id)", "GRANT SELECT ON writable TO ann"},
	{"DELETE FROM writable w WHERE w IS NOT NULL", "GRANT SELECT ON writable TO ann"},
	{"DELETE FROM writable RETURNING *", "GRANT SELECT ON writable TO ann"},
	{"DELETE FROM writable USING t", "GRANT SELECT ON t TO ann"},
	{"INSERT INTO writable VALUES (1) ON CONFLICT (id) DO NOTHING", "GRANT SELECT ON writable TO ann"},
	{"INSERT INTO readable VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 1", "GRANT INSERT, UPDATE ON readable TO ann"},
	{"SELECT FROM (TABLE readable) r FOR UPDATE", "GRANT UPDATE ON readable TO ann"},
	{"LOCK readable", "GRANT TRUNCATE ON readable TO ann"},
	{"CREATE TABLE own.child (id int REFERENCES t)", "GRANT REFERENCES ON t TO ann"},
	{"TABLE plain", "GRANT SELECT ON VIEW plain TO ann"},
	{"TABLE kept", "GRANT SELECT ON MATERIALIZED VIEW kept TO ann"},
	{"EXPLAIN MATERIALIZED VIEW kept", "GRANT SELECT ON ALL MATERIALIZED VIEWS IN SCHEMA public TO ann"},
	{"DECLARE c CURSOR FOR SUBSCRIBE kept", "GRANT SELECT ON kept TO ann"},
	{"TABLE src", "GRANT SELECT ON SOURCE src TO ann"},
	{"SHOW CREATE SOURCE src", "GRANT SELECT ON ALL SOURCES IN SCHEMA public TO ann"},
	{"CREATE VIEW own.v AS TABLE t; TABLE own.v", "GRANT SELECT ON t TO ann"},
	{"CREATE MATERIALIZED VIEW own.v AS TABLE src", "GRANT SELECT ON src TO ann"},
	{"CREATE TABLE own.copy AS TABLE t", "GRANT SELECT ON t TO ann"},
	{"CREATE SINK own.k FROM kept WITH (connector = 'blackhole')", "GRANT SELECT ON kept TO ann"},
	{"CREATE SINK own.k FROM readable WITH (connector = 'blackhole', after = 'out')", "GRANT SELECT ON SINK out TO ann"},
	{"CREATE MATERIALIZED VIEW own.v AS TABLE mr_catalog.rejected_rows", "ALTER ROLE ann SUPERUSER"},
	{"SELECT one()", "GRANT EXECUTE ON FUNCTION one TO ann"},
	{"SELECT total()", "GRANT SELECT ON t TO ann"},
	{"TABLE totalled", "GRANT SELECT ON t TO ann"},
	{"SELECT trusted()", "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO ann"},
	{"SELECT nextval('s')", "GRANT USAGE ON SEQUENCE s TO ann"},
	{"SELECT setval('s', 5)", "GRANT UPDATE ON s TO ann"},
	{"TABLE s", "GRANT SELECT ON ALL SEQUENCES IN SCHEMA public TO ann"},
	{"INSERT INTO counted (n) VALUES (1)", "GRANT USAGE ON counted_id_seq TO ann"},
	{"CREATE TABLE own.t (m mood)", "GRANT USAGE ON TYPE mood TO ann"},
	{"TABLE closed.t", "GRANT USAGE ON SCHEMA closed TO ann"},
	{"CREATE TABLE new (n int)", "GRANT CREATE ON SCHEMA public TO ann"},
	{"CREATE FUNCTION new() RETURNS int RETURN 1", "ALTER DATABASE millrace OWNER TO ann"},
	{"CREATE TABLE own.u (n int); ALTER TABLE own.u SET SCHEMA closed", "GRANT ALL ON SCHEMA closed TO ann"},
	{"CREATE SCHEMA new", "GRANT CREATE ON DATABASE millrace TO ann"},
	{"CREATE TEMP TABLE new (n int)", "GRANT TEMP ON DATABASE millrace TO ann"},
	{"CREATE SOURCE own.s (n int) WITH (connection = files, path = 'in/') FORMAT PLAIN ENCODE JSON",
		"GRANT USAGE ON CONNECTION files TO ann"},
	{"CREATE SOURCE own.s (n int) WITH (connector = 'datagen', rate_limit = SECRET pace)",
		"GRANT USAGE ON SECRET pace TO ann"},
	{"CREATE SOURCE own.s (n int) WITH (connector = 'file', path = '$DIR/') FORMAT PLAIN ENCODE JSON",
		"ALTER ROLE ann SUPERUSER"},
	{"EXPLAIN CREATE SINK own.k FROM readable WITH (connector = 'kafka', topic = 't', " +
		"properties.bootstrap.server = 'broker.invalid:1') FORMAT UPSERT ENCODE JSON", "ALTER ROLE ann SUPERUSER"},
	{"CREATE CONNECTION own.c WITH (type = 'file', root = '$DIR')", "ALTER ROLE ann SUPERUSER"},
	{"ALTER TABLE t ADD more int", "ALTER TABLE t OWNER TO ann"},
	{"ALTER TABLE t RENAME n TO m", "ALTER TABLE t OWNER TO team; GRANT team TO ann"},
	{"CREATE INDEX ON readable (n)", "ALTER TABLE readable OWNER TO ann; GRANT CREATE ON SCHEMA public TO ann"},
	{"COMMENT ON VIEW plain IS 'mine'", "ALTER VIEW plain OWNER TO ann"},
	{"DROP MATERIALIZED VIEW kept", "ALTER MATERIALIZED VIEW kept OWNER TO ann"},
	{"DROP TABLE closed.t", "ALTER SCHEMA closed OWNER TO ann"},
	{"REFRESH MATERIALIZED VIEW kept", "ALTER TABLE kept OWNER TO ann"},
	{"CREATE OR REPLACE MATERIALIZED VIEW kept AS SELECT 1", "ALTER TABLE kept OWNER TO ann; GRANT CREATE ON SCHEMA public TO ann"},
	{"ALTER SOURCE src PAUSE", "ALTER SOURCE src OWNER TO ann"},
	{"ALTER SINK out PAUSE", "ALTER SINK out OWNER TO ann"},
	{"ALTER SECRET pace AS '5'", "ALTER SECRET pace OWNER TO ann"},
	{"DROP CONNECTION files", "ALTER CONNECTION files OWNER TO ann"},
	{"ALTER SEQUENCE s RESTART", "ALTER SEQUENCE s OWNER TO ann"},
	{"DROP FUNCTION one", "ALTER FUNCTION one OWNER TO ann"},
	{"ALTER TYPE mood ADD VALUE 'glad'", "ALTER TYPE mood OWNER TO ann"},
	{"SELECT mr_catalog.advance_watermark('click', NULL), mr_catalog.advance_watermark('click', '2026-01-01')",
		"ALTER TABLE click OWNER TO ann"},
	{"GRANT SELECT ON t TO team", "GRANT SELECT ON t TO ann WITH GRANT OPTION"},
	{"CREATE ROLE bob", "ALTER ROLE ann CREATEROLE"},
	{"DROP ROLE team", "ALTER ROLE ann CREATEROLE"},
	{"ALTER ROLE team PASSWORD 'x'", "ALTER ROLE ann CREATEROLE"},
	{"ALTER ROLE ann SUPERUSER", "ALTER ROLE ann SUPERUSER"},
	{"GRANT team TO millrace", "GRANT team TO ann WITH ADMIN OPTION"},
	{"SET ROLE team", "GRANT team TO ann"},
	{"ALTER DEFAULT PRIVILEGES FOR ROLE team GRANT SELECT ON TABLES TO ann", "GRANT team TO ann"},
	{"DROP OWNED BY team", "GRANT team TO ann"},
}

func TestEachPrivilegeIsNeededAndEnough(t *testing.T) {
	db, folder := open(t, 1), t.TempDir()
	c := db.client("")
	c.must("%s", strings.ReplaceAll(privilegedObjects, "$DIR", folder))
	for _, p := range privileges {
		try := func(before string) string {
			c.must("BEGIN; %s; SET SESSION AUTHORIZATION ann", before)
			defer c.must("ROLLBACK")
			outcome, _ := c.run(t.Context(), strings.ReplaceAll(p.statement, "$DIR", folder))
			return outcome
		}
		if outcome := try(""); !strings.Contains(outcome, "ERROR 42501") {
			t.Errorf("with no privilege, %s gives %q", p.statement, outcome)
		}
		if outcome := try(p.permit); strings.Contains(outcome, "ERROR") {
			t.Errorf("after %s, %s gives %q", p.permit, p.statement, outcome)
		}
	}
}

func TestLoggingInNeedsARoleThatMay(t *testing.T) {
	db := open(t, 1)
	c := db.client("")
	c.must("CREATE ROLE ann; REVOKE CONNECT ON DATABASE millrace FROM PUBLIC")
	for _, step := range []struct{ refusal, remedy string }{
		{"is not permitted to log in", "ALTER ROLE ann LOGIN CONNECTION LIMIT 0"},
		{"permission denied for database", "GRANT CONNECT ON DATABASE millrace TO ann"},
		{"too many connections", "ALTER ROLE ann CONNECTION LIMIT 1; ALTER ROLE ann SET TimeZone = 'Asia/Tokyo'"},
	} {
		if _, err := db.engine.Connect("ann", "millrace", nil, c); err == nil || !strings.Contains(err.Error(), step.refusal) {
			t.Fatalf("before %s, connecting gives %v", step.remedy, err)
		}
		c.must("%s", step.remedy)
	}
	db.restart()
	s, err := db.engine.Connect("ann", "millrace", nil, c)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if zone := s.Zone().String(); zone != "Asia/Tokyo" {
		t.Errorf("the session is in the zone %s", zone)
	}
}
