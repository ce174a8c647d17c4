package main

import (
	"strings"
	"testing"
)

// TestExportedSpec exports definitions that have a history, and expects the spec to declare just what there is.
func TestExportedSpec(t *testing.T) {
	db := serveInProcess(t)
	write(t, "in/a.json", "")
	db.sql(`CREATE SCHEMA other;
		CREATE TYPE other.mood AS ENUM ('ok');
		CREATE TABLE other.t (id int PRIMARY KEY);
		CREATE TABLE old (id serial PRIMARY KEY, "A b" text NOT NULL DEFAULT 'it''s', m other.mood DEFAULT 'ok',
			b bool DEFAULT (now() IS NULL), twice int GENERATED ALWAYS AS (id * 2) STORED NOT NULL);
		CREATE TABLE log (at timestamptz, n numeric(5, 2), WATERMARK FOR at AS at - interval '1s')
			APPEND ONLY WITH (retention = '1 day');
		CREATE TABLE hook (body jsonb) WITH (connector = 'webhook');
		CREATE SOURCE hit (at timestamp, n int DEFAULT 1, m AS n + 1, WATERMARK FOR at AS at - interval '1m')
			INCLUDE offset AS place WITH (connector = 'file', path = 'in/', rate_limit = 100) FORMAT PLAIN ENCODE JSON;
		CREATE TABLE fed (id int PRIMARY KEY, v text) WITH (connector = 'file', path = 'in/*.csv')
			FORMAT PLAIN ENCODE CSV (delimiter = ';', header = false);
		CREATE MATERIALIZED VIEW busy WITH (on_error = 'skip') AS
			SELECT window_end, count(*) FROM TUMBLE(hit, at, interval '1m') GROUP BY 1 EMIT ON WINDOW CLOSE;
		CREATE MATERIALIZED VIEW "Both" (x, y) AS WITH c AS (SELECT * FROM public.old) -- why
			SELECT c.id, o.id + 1 FROM c JOIN other.t o USING (id) JOIN old USING (id) WHERE c.id < 9;
		CREATE VIEW tables AS SELECT relname FROM pg_class;
		CREATE VIEW a AS SELECT * FROM "Both";
		CREATE SINK z FROM busy WITH (connector = 'file', path = 'z/') FORMAT PLAIN ENCODE JSON;
		CREATE SINK y AS SELECT n FROM log WITH (connector = 'file', path = 'y/', after = z) FORMAT PLAIN ENCODE JSON`)
	db.sql(`ALTER TABLE old RENAME TO t; ALTER TABLE t RENAME "A b" TO "c"; ALTER TABLE t ADD later int`)
	spec := db.millrace("dump --spec")
	for _, want := range []string{`"relation": "other.t"`, `"type": "fusion"`, `"after": "z"`, `"serial"`, "c.id < 9"} {
		contains(t, spec, want)
	}
	write(t, "spec.json", spec)
	plan := db.millrace("plan spec.json")
	if strings.Count(plan, "keep ") < 11 || !strings.HasSuffix(plan, "\nnothing to change\n") {
		t.Errorf("%s\nplans:\n%s", spec, plan)
	}
}
