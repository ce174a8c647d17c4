-- joins, and keeps each auction's best bid
WITH offer AS (
    SELECT auction.*, bidder, price, bid.date_time AS bid_date_time, bid.extra AS bid_extra,
        row_number() OVER (PARTITION BY id ORDER BY price DESC, bid.date_time) AS standing
    FROM auction JOIN bid ON bid.auction = id
    WHERE bid.date_time BETWEEN auction.date_time AND expires
)
SELECT id, item_name, description, initial_bid, reserve, date_time, expires, seller, category, extra,
    bidder, price, bid_date_time, bid_extra
FROM offer WHERE standing <= 1
