CREATE MATERIALIZED VIEW revenue AS
  SELECT category, sum(amount) AS total
  FROM sale JOIN product USING (sku)
  GROUP BY category;

COMMENT ON MATERIALIZED VIEW revenue IS 'Takings by category';
