DROP TABLE fee CASCADE;
UPDATE runner SET name = 'Birch' WHERE name = 'Beech';
CREATE MATERIALIZED VIEW pool AS SELECT sum(amount) AS amount FROM totals;
