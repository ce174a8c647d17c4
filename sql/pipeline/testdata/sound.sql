CREATE SOURCE hit (
    at timestamptz NOT NULL,
    "user" int DEFAULT 1,
    b bool DEFAULT (1 IS NULL),
    twice AS "user" * 2,
    WATERMARK FOR at AS at - interval '1s'
)
INCLUDE offset AS "Off"
WITH (
    connector = 'kafka',
    "a) b" = '''',
    key = SECRET ops.k,
    rate_limit = 10,
    sasl.password = 'it''s \'
)
FORMAT PLAIN ENCODE JSON;

CREATE MATERIALIZED VIEW busy WITH (on_error = 'skip') AS
WITH w AS (SELECT * FROM TUMBLE(hit, at, interval '1m')) SELECT count(*) n FROM w GROUP BY window_end
EMIT ON WINDOW CLOSE;

CREATE SINK first FROM busy
WITH (connector = 'file')
FORMAT UPSERT ENCODE CSV (header = true);

CREATE SINK second AS
SELECT n FROM busy
EMIT ON WINDOW CLOSE
WITH (
    connection = ops."Lake",
    after = first
);

CREATE TABLE "My ""table""" (
    id int,
    g int NOT NULL AS id + 1,
    PRIMARY KEY (id)
) APPEND ONLY;

CREATE MATERIALIZED VIEW j AS
SELECT
    people.id,
    count(*) AS "N"
FROM crm.people
LEFT JOIN hit ON people.id = hit.user
WHERE b OR U&"b"
GROUP BY 1
HAVING count(*) > 1;

CREATE VIEW u AS
SELECT * FROM "My ""table"""
UNION ALL
SELECT * FROM j;

CREATE MATERIALIZED VIEW p AS
TABLE people;
