CREATE SOURCE bet (runner int, stake int)
  WITH (connector = 'file', path = '$DIR/bets.jsonl') FORMAT PLAIN ENCODE JSON;
CREATE TABLE runner (id serial PRIMARY KEY, name text NOT NULL UNIQUE);
INSERT INTO runner (name) VALUES ('Ash'), ('Birch'), ('Cedar');
