-- Plain tables, and what goes with them, which Millrace and PostgreSQL can both hold.
CREATE ROLE staff;
CREATE ROLE "Ann Lee" LOGIN CREATEDB CONNECTION LIMIT 3 IN ROLE staff;
COMMENT ON ROLE staff IS 'Those who work here';
CREATE SCHEMA archive;
COMMENT ON SCHEMA archive IS 'What is over';
CREATE TYPE mood AS ENUM ('sad', 'ok', 'it''s fine');
COMMENT ON TYPE mood IS 'How it went';
CREATE SEQUENCE ticket START 100 INCREMENT 5 MAXVALUE 10000 CYCLE;

CREATE TABLE customer (
    id serial PRIMARY KEY,
    email varchar(80) NOT NULL UNIQUE,
    "Full Name" text DEFAULT 'nobody',
    mood mood DEFAULT 'ok',
    tags text[],
    joined timestamptz(3) NOT NULL DEFAULT now()
);
COMMENT ON TABLE customer IS 'Who buys';
COMMENT ON COLUMN customer.email IS 'Where to write';

CREATE TABLE purchase (
    id bigint GENERATED ALWAYS AS IDENTITY,
    customer int NOT NULL REFERENCES customer ON DELETE CASCADE,
    ticket bigint DEFAULT nextval('ticket'),
    quantity int CHECK (quantity > 0),
    price numeric(10,2),
    doubled int GENERATED ALWAYS AS (quantity * 2) STORED,
    details jsonb,
    PRIMARY KEY (id)
);
CREATE INDEX purchase_by_price ON purchase (price DESC, customer);
COMMENT ON INDEX purchase_by_price IS 'For reports';
COMMENT ON CONSTRAINT purchase_pkey ON purchase IS 'Never reused';
COMMENT ON CONSTRAINT purchase_quantity_check ON purchase IS 'No returns';
COMMENT ON CONSTRAINT purchase_customer_fkey ON purchase IS 'Goes with its buyer';
COMMENT ON CONSTRAINT customer_email_key ON customer IS 'One account each';

CREATE TABLE archive.note (
    day date, at time, took interval, code char(3), body bytea, token uuid, done boolean, weight float8,
    email varchar(80) REFERENCES customer (email) DEFERRABLE INITIALLY DEFERRED,
    UNIQUE NULLS NOT DISTINCT (day, code)
);

CREATE FUNCTION with_tax(amount numeric, rate numeric DEFAULT 0.2) RETURNS numeric
    LANGUAGE sql IMMUTABLE AS 'SELECT amount * (1 + rate)';
CREATE FUNCTION up_to(n int) RETURNS TABLE (i int, square int)
    LANGUAGE sql STRICT AS 'SELECT i, i * i FROM generate_series(1, n) AS i';

GRANT USAGE ON SCHEMA archive TO staff;
GRANT SELECT, INSERT ON customer TO staff;
GRANT SELECT ON purchase TO "Ann Lee" WITH GRANT OPTION;
GRANT SELECT ON archive.note TO PUBLIC;
GRANT USAGE ON SEQUENCE ticket TO staff;
ALTER TABLE archive.note OWNER TO staff;
ALTER DEFAULT PRIVILEGES IN SCHEMA archive GRANT SELECT ON TABLES TO staff;

INSERT INTO customer (email, "Full Name", mood, tags, joined) VALUES
    ('a@example.com', E'Tab\there', 'it''s fine', '{x,"y z"}', '2024-02-29 12:00:00.5+00'),
    ('b@example.com', NULL, 'sad', NULL, '1999-12-31 23:59:59+00');
INSERT INTO purchase (customer, quantity, price, details) VALUES (1, 2, 9.90, '{"gift": true}'), (2, 1, 0.10, NULL);
INSERT INTO archive.note VALUES ('2024-01-01', '08:30', '1 mon 2 days 03:00', 'ab', '\x00ff',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', true, 0.1, 'a@example.com');
