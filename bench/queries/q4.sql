-- joins, then aggregates twice
WITH sale AS (
    SELECT category, max(price) AS price
    FROM bid JOIN auction ON id = bid.auction
    WHERE bid.date_time BETWEEN auction.date_time AND expires
    GROUP BY id, category
)
SELECT category, avg(price) AS average FROM sale GROUP BY category
