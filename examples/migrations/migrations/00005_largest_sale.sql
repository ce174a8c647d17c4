-- +goose Up
-- The view is built again beside the old one, which is read until the two swap.
CREATE OR REPLACE MATERIALIZED VIEW hourly_revenue AS
SELECT window_start AS hour, category, count(*) AS sales, sum(amount) AS revenue, max(amount) AS largest
FROM TUMBLE(categorized_sale, at, INTERVAL '1 hour')
GROUP BY window_start, category
EMIT ON WINDOW CLOSE;

-- +goose Down
CREATE OR REPLACE MATERIALIZED VIEW hourly_revenue AS
SELECT window_start AS hour, category, count(*) AS sales, sum(amount) AS revenue
FROM TUMBLE(categorized_sale, at, INTERVAL '1 hour')
GROUP BY window_start, category
EMIT ON WINDOW CLOSE;
