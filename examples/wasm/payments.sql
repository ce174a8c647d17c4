CREATE FUNCTION luhn(number text) RETURNS boolean STRICT
LANGUAGE wasm USING LINK 'functions.wasm';

CREATE FUNCTION words(text) RETURNS TABLE (place int, word text) STRICT
LANGUAGE wasm USING LINK 'functions.wasm';

CREATE AGGREGATE trimmed_mean(double precision) RETURNS double precision STRICT
LANGUAGE wasm USING LINK 'functions.wasm';

CREATE TABLE payments (id int PRIMARY KEY, card text, amount double precision, note text);

CREATE MATERIALIZED VIEW usual AS
SELECT word, count(*) AS payments, trimmed_mean(amount) AS amount
FROM payments, words(note)
WHERE luhn(card)
GROUP BY word;

INSERT INTO payments VALUES
  (1, '79927398713', 3, 'Coffee'),
  (2, '79927398713', 4, 'coffee beans'),
  (3, '79927398710', 50, 'coffee'),
  (4, '4242424242424242', 6, 'coffee'),
  (5, '4242424242424242', 900, 'Coffee machine');
