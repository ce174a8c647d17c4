CREATE MATERIALIZED VIEW totals AS
  SELECT name, sum(stake) AS amount FROM bet JOIN runner ON runner.id = bet.runner GROUP BY name;
CREATE INDEX totals_by_amount ON totals (amount);
CREATE MATERIALIZED VIEW pool AS SELECT sum(amount) AS amount FROM totals;
