-- A database with every kind of object, which has been through renames and ALTERs.
CREATE ROLE reader LOGIN PASSWORD 'not-in-the-dump' CONNECTION LIMIT 3 VALID UNTIL '2100-01-01';
CREATE ROLE "Team Lead" NOINHERIT;
CREATE ROLE intern;
GRANT reader TO "Team Lead" WITH ADMIN OPTION;
ALTER ROLE reader SET search_path = "$user", shop;
CREATE SCHEMA store AUTHORIZATION "Team Lead";
CREATE TYPE mood AS ENUM ('sad', 'ok');
ALTER TYPE mood ADD VALUE 'it''s fine' BEFORE 'ok';
CREATE SEQUENCE ticket AS integer INCREMENT BY -2 MINVALUE -100 CACHE 5 CYCLE;
CREATE TABLE customer (
    id serial PRIMARY KEY, name varchar(20) NOT NULL DEFAULT 'x' UNIQUE, feeling mood DEFAULT 'ok',
    favourite bigint, born date DEFAULT CURRENT_DATE, code char(3) DEFAULT 'ab', wait interval day to second(2),
    tags text[] DEFAULT ARRAY['a', 'b'], flag bool DEFAULT (1 IN (1, 2) AND NOT false), n int DEFAULT nextval('ticket'),
    CHECK (name IN ('x', 'y', 'z') AND length(name) BETWEEN 1 AND 9 OR tags[1:2] IS NOT NULL),
    CHECK (CASE id + 1 WHEN 0 THEN false ELSE nullif(-id, 3) IS DISTINCT FROM 2 END), CHECK (name LIKE '_%' IS NOT FALSE)
);
CREATE TABLE store.orders (
    id bigint GENERATED ALWAYS AS IDENTITY (START WITH 10) PRIMARY KEY, spare int,
    customer int REFERENCES customer ON DELETE SET NULL DEFERRABLE, price numeric(8, 2) DEFAULT 0 CHECK (price >= 0),
    taxed numeric GENERATED ALWAYS AS ((price + 1) * 1.2) STORED, at timestamptz DEFAULT '2024-01-01 00:00+02', line serial
);
ALTER TABLE customer ADD FOREIGN KEY (favourite) REFERENCES store.orders NOT VALID, ADD CHECK (id < 1000) NOT VALID;
CREATE UNIQUE INDEX by_time ON store.orders (at DESC NULLS LAST, id) NULLS NOT DISTINCT;
CREATE TABLE click (id int PRIMARY KEY, at timestamptz, WATERMARK FOR at AS at - INTERVAL '5 seconds') APPEND ONLY
    WITH (retention = '90 days');
CREATE TABLE pair (k int PRIMARY KEY, v text, unused int);
CREATE TABLE other (k int, w text);
CREATE FUNCTION twice(n bigint, extra int DEFAULT 0) RETURNS bigint LANGUAGE sql IMMUTABLE STRICT AS 'SELECT n * 2 + extra';
CREATE FUNCTION named(m mood DEFAULT 'ok'::mood) RETURNS TABLE (who text) LANGUAGE sql
    BEGIN ATOMIC SELECT name FROM customer WHERE feeling = m; END;
CREATE FUNCTION pairs() RETURNS bigint RETURN (SELECT count(*) FROM pair);

CREATE VIEW v_star AS SELECT*FROM pair;
CREATE VIEW v_table AS TABLE pair;
CREATE VIEW v_join AS SELECT pair.*, w FROM pair JOIN other o ON public.pair.k = o.k; -- a remark
CREATE VIEW v_natural AS SELECT * FROM pair NATURAL JOIN other;
CREATE VIEW v_row AS SELECT row_to_json(p)::text AS j FROM pair p;
CREATE VIEW v_grouped AS SELECT k, v, count(*) FROM pair GROUP BY k;
CREATE VIEW v_cte (a, b) AS WITH couple AS (SELECT k FROM pair), other AS (SELECT 7 AS k) SELECT couple.k, other.k FROM couple, other;
CREATE VIEW v_gone AS SELECT i, who FROM store.orders o(i, s, who);
CREATE VIEW v_calls AS SELECT twice(k), 'ok'::mood, pairs(), upper(v), who FROM pair, named() ORDER BY twice;
CREATE RECURSIVE VIEW v_count (n) AS SELECT min(k) FROM pair UNION ALL SELECT n + 1 FROM v_count WHERE n < 3;
SET TimeZone = 'Asia/Tokyo';
CREATE MATERIALIZED VIEW v_daily WITH (retain_history = '1 hour') AS
    SELECT window_start::date AS day, count(*) FROM TUMBLE(click, at, INTERVAL '1 day') GROUP BY 1;
RESET TimeZone;
SET search_path = store, public;
CREATE MATERIALIZED VIEW public.v_spent AS SELECT c.name, sum(price) FROM orders JOIN customer c ON c.id = orders.customer GROUP BY 1;
RESET search_path;
CREATE INDEX ON v_spent (name);

CREATE SECRET folder AS '/nowhere/hush';
CREATE CONNECTION files WITH (type = 'file', root = '/');
CREATE SOURCE feed (n int DEFAULT 1, at timestamp, d AS at::date, WATERMARK FOR at AS at - INTERVAL '1' SECOND) INCLUDE file AS origin
    WITH (connector = 'file', path = 'in/*.jsonl') FORMAT PLAIN ENCODE JSON;
CREATE SOURCE hushed (n int) WITH (connector = 'file', path = SECRET folder) FORMAT PLAIN ENCODE JSON;
CREATE TABLE fed (a int PRIMARY KEY, b text) WITH (connector = 'file', path = 'in/*.jsonl') FORMAT PLAIN ENCODE JSON;
CREATE SINK first FROM pair WITH (connector = 'blackhole');
CREATE SINK second AS SELECT k FROM pair WITH (connector = 'blackhole');

ALTER SOURCE feed ADD COLUMN late text;
ALTER SOURCE feed SET (rate_limit = 50);
ALTER SOURCE hushed PAUSE;
ALTER SINK second PAUSE;
ALTER TABLE fed PAUSE;
ALTER TABLE fed RENAME a TO t;
ALTER TABLE fed RENAME b TO a;
ALTER TABLE fed RENAME t TO b;
ALTER SECRET folder RENAME TO place;
ALTER TABLE store.orders DROP COLUMN spare;
ALTER TABLE customer RENAME name TO title;
ALTER TABLE pair ADD COLUMN w text DEFAULT 'new';
ALTER TABLE pair RENAME v TO value;
ALTER TABLE pair RENAME TO couple;
ALTER TABLE other SET SCHEMA store;
CREATE TABLE pair (impostor int);
ALTER TABLE click RENAME at TO happened;
ALTER TABLE click RENAME TO tap;
ALTER TABLE store.orders RENAME TO sale;
ALTER SCHEMA store RENAME TO shop;
ALTER FUNCTION twice RENAME TO double;
CREATE FUNCTION double(n int) RETURNS bigint RETURN -1;
CREATE FUNCTION upper(t varchar) RETURNS text RETURN 'taken';
ALTER FUNCTION named RENAME TO feeling;
ALTER TYPE mood RENAME TO humour;
ALTER TYPE humour SET SCHEMA shop;
ALTER MATERIALIZED VIEW v_spent RENAME COLUMN sum TO total;

CREATE TABLE "x;
\echo :USER" ("a "" :'b' \" text DEFAULT 'c\'' :USER
\q', "user" int, "USER" int[]);
CREATE VIEW v_hostile AS SELECT "USER"[1:"user"] AS slice, E'a'
    'b\' \\echo :USER ' AS continued /* \echo :USER */ FROM "x;
\echo :USER";
COMMENT ON TABLE customer IS 'one'';
\echo :USER';
COMMENT ON COLUMN couple.value IS 'a value';
COMMENT ON FUNCTION double(int) IS 'not quite';
COMMENT ON INDEX shop.by_time IS 'newest first';
COMMENT ON CONSTRAINT orders_customer_fkey ON shop.sale IS 'who bought';
COMMENT ON CONSTRAINT click_pkey ON tap IS 'one each';
COMMENT ON SINK first IS 'goes nowhere';
COMMENT ON SCHEMA shop IS 'sales';

ALTER TABLE shop.sale OWNER TO "Team Lead";
GRANT USAGE ON SCHEMA shop TO reader;
GRANT SELECT, INSERT ON shop.sale TO reader WITH GRANT OPTION;
SET ROLE reader;
GRANT SELECT ON shop.sale TO intern;
RESET ROLE;
REVOKE EXECUTE ON FUNCTION pairs FROM PUBLIC;
GRANT SELECT ON SOURCE feed TO reader;
GRANT SELECT ON v_spent, v_star TO PUBLIC;
GRANT USAGE ON SECRET place TO intern;
GRANT USAGE ON SEQUENCE customer_id_seq TO intern;
GRANT CREATE ON SCHEMA public TO intern;
ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO reader;
ALTER DEFAULT PRIVILEGES FOR ROLE intern REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
