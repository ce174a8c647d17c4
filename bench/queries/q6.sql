-- a moving average of each seller's sales
WITH sale AS (
    SELECT seller, id, expires, max(price) AS price
    FROM bid JOIN auction ON id = bid.auction
    WHERE bid.date_time BETWEEN auction.date_time AND expires
    GROUP BY id, seller, expires
)
SELECT seller, id, avg(price) OVER (PARTITION BY seller ORDER BY expires, id ROWS 9 PRECEDING) AS average
FROM sale
