-- distinct counts for each day
SELECT to_char(date_time, 'YYYY-MM-DD') AS day,
    count(*) AS bids,
    count(*) FILTER (WHERE price < 10000) AS small_bids,
    count(*) FILTER (WHERE price BETWEEN 10000 AND 999999) AS medium_bids,
    count(*) FILTER (WHERE price >= 1000000) AS large_bids,
    count(DISTINCT bidder) AS bidders,
    count(DISTINCT bidder) FILTER (WHERE price < 10000) AS small_bidders,
    count(DISTINCT bidder) FILTER (WHERE price BETWEEN 10000 AND 999999) AS medium_bidders,
    count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS large_bidders,
    count(DISTINCT auction) AS auctions,
    count(DISTINCT auction) FILTER (WHERE price < 10000) AS small_auctions,
    count(DISTINCT auction) FILTER (WHERE price BETWEEN 10000 AND 999999) AS medium_auctions,
    count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS large_auctions
FROM bid
GROUP BY day
