-- store.zip was made from this file, so neither may change. Each kind of stored state has a view.
CREATE ROLE reader LOGIN PASSWORD 'only a test';
CREATE TYPE tier AS ENUM ('plain', 'gold');
CREATE FUNCTION taxed(price numeric) RETURNS numeric IMMUTABLE RETURN price * 1.2;

CREATE TABLE customer (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text UNIQUE, tier tier DEFAULT 'plain');
CREATE TABLE sale (id int PRIMARY KEY, customer int REFERENCES customer ON DELETE CASCADE, price numeric(8, 2), weight float8);
CREATE INDEX ON sale (customer, price DESC);
CREATE TABLE sample (
    b bool, i2 int2, i8 int8, f4 float4, n numeric, c char(3), bytes bytea, d date, t time, tz timetz, at timestamptz,
    wait interval, id uuid, j json, jb jsonb, address inet, list int[]
);
CREATE TABLE click (who int, at timestamp, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY;
CREATE SECRET pace AS '1000000';
CREATE SOURCE bid (price bigint) WITH (
    connector = 'nexmark', nexmark.table.type = 'Bid', nexmark.event.num = 100, nexmark.min.event.gap.in.ns = 0,
    rate_limit = SECRET pace
);

CREATE MATERIALIZED VIEW bids AS SELECT count(*), sum(price) FROM bid;
CREATE MATERIALIZED VIEW spent AS
    SELECT customer, count(DISTINCT price), sum(taxed(price)), min(price), max(price), avg(weight), stddev(price),
        string_agg(id::text, ',' ORDER BY id)
    FROM sale WHERE customer < 10 GROUP BY customer;
CREATE MATERIALIZED VIEW named AS SELECT name, tier, s.max FROM customer c FULL JOIN spent s ON s.customer = c.id;
CREATE MATERIALIZED VIEW idle AS SELECT name FROM customer c WHERE NOT EXISTS (SELECT FROM sale WHERE customer = c.id);
CREATE MATERIALIZED VIEW dearest AS SELECT id, price FROM sale ORDER BY price DESC, id LIMIT 5;
CREATE MATERIALIZED VIEW running AS
    SELECT id, rank() OVER w, lag(price) OVER w, sum(price) OVER w FROM sale WHERE customer < 4
    WINDOW w AS (PARTITION BY customer ORDER BY id);
CREATE MATERIALIZED VIEW silent AS SELECT DISTINCT customer FROM sale EXCEPT SELECT who FROM click;
CREATE MATERIALIZED VIEW keyed AS SELECT b, i2, i8, f4, n, c, bytes, d, t, tz, at, wait, id, jb, address, list, count(*)
    FROM sample GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16;
CREATE MATERIALIZED VIEW closed AS
    SELECT window_end, count(*) FROM TUMBLE(click, at, '5 minutes') GROUP BY window_end EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW visits AS
    SELECT who, window_start, window_end, count(*) FROM SESSION(click, at, '10 minutes', who) GROUP BY 1, 2, 3;
CREATE MATERIALIZED VIEW repeats AS
    SELECT a.who, a.at, b.at AS again FROM click a JOIN click b
    ON a.who = b.who AND b.at BETWEEN a.at + INTERVAL '1 second' AND a.at + INTERVAL '4 minutes';
CREATE VIEW gold AS SELECT name FROM named WHERE tier = 'gold';
CREATE SINK discarded FROM spent WITH (connector = 'blackhole');
GRANT SELECT ON gold TO reader;
COMMENT ON TABLE sale IS 'what was sold';

INSERT INTO customer (name) SELECT 'c' || i FROM generate_series(1, 50) i ORDER BY i;
INSERT INTO sale SELECT i, 1 + i % 40, i * 37 % 1000 / 4.0, i / 8.0 FROM generate_series(1, 2000) i;
INSERT INTO sample VALUES (
    true, -2, 1e15, 1.5, 1e45 + 0.25, 'ab', '\x00ff', '2024-02-29', '01:02:03.5', '01:02+03', '2024-01-01 00:00Z',
    '1 mon -2 days 03:00', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":  1}', '{"é": [1.50, null]}', '10.0.0.1/8', '{1,NULL}'
);
INSERT INTO click SELECT 1 + i % 3, timestamp '2030-01-01' + i * INTERVAL '1 minute' FROM generate_series(0, 22) i;
UPDATE customer SET tier = 'gold' WHERE id = 2;
DELETE FROM sale WHERE id % 7 = 0;
ALTER TABLE customer ADD COLUMN note text DEFAULT 'added';
FLUSH;
