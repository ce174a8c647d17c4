-- +goose Up
-- A sale keeps the category that its product had when it arrived.
CREATE MATERIALIZED VIEW categorized_sale AS
SELECT s.id, s.at, s.amount, coalesce(p.category, 'unknown') AS category
FROM sale s LEFT JOIN product FOR SYSTEM_TIME AS OF PROCTIME() p ON p.sku = s.sku;

CREATE MATERIALIZED VIEW hourly_revenue AS
SELECT window_start AS hour, category, count(*) AS sales, sum(amount) AS revenue
FROM TUMBLE(categorized_sale, at, INTERVAL '1 hour')
GROUP BY window_start, category
EMIT ON WINDOW CLOSE;

-- +goose Down
DROP MATERIALIZED VIEW hourly_revenue;
DROP MATERIALIZED VIEW categorized_sale;
