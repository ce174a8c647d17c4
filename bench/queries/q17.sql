-- keeps eight aggregates for each auction
SELECT auction, to_char(date_time, 'YYYY-MM-DD') AS day,
    count(*) AS bids,
    count(*) FILTER (WHERE price < 10000) AS small_bids,
    count(*) FILTER (WHERE price BETWEEN 10000 AND 999999) AS medium_bids,
    count(*) FILTER (WHERE price >= 1000000) AS large_bids,
    min(price) AS lowest, max(price) AS highest, avg(price) AS average, sum(price) AS total
FROM bid
GROUP BY auction, day
