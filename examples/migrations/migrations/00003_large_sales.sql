-- +goose Up
CREATE SINK large_sales AS SELECT id, amount FROM sale WHERE amount >= 1000
  WITH (connector = 'file', path = 'large_sales/') FORMAT PLAIN ENCODE JSON;

-- +goose Down
DROP SINK large_sales;
