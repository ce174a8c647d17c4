DROP MATERIALIZED VIEW pool;
CREATE TABLE fee (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, runner text, amount int);
INSERT INTO fee (runner, amount) VALUES ('Ash', 1), ('Beech', 2);
UPDATE runner SET name = 'Beech' WHERE name = 'Birch';
CREATE MATERIALIZED VIEW fees AS
  SELECT name, sum(amount) AS amount
  FROM bet JOIN runner ON runner.id = bet.runner JOIN fee ON fee.runner = name GROUP BY name;
CREATE SINK fees_out FROM fees WITH (connector = 'file', path = '$DIR/fees') FORMAT UPSERT ENCODE JSON;
