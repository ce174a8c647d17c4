-- +goose Up
-- The new sink leaves out the sales that the old one has already seen.
DROP SINK large_sales;
CREATE SINK large_sales AS SELECT id, category, amount FROM categorized_sale WHERE amount >= 500
  WITH (connector = 'file', path = 'large_sales_v2/', snapshot = false) FORMAT PLAIN ENCODE JSON;

-- +goose Down
DROP SINK large_sales;
CREATE SINK large_sales AS SELECT id, amount FROM sale WHERE amount >= 1000
  WITH (connector = 'file', path = 'large_sales/', snapshot = false) FORMAT PLAIN ENCODE JSON;
