-- keeps each bidder's last bid on each auction
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY date_time DESC) AS age FROM bid
)
SELECT auction, bidder, price, channel, url, date_time, extra FROM numbered WHERE age <= 1
