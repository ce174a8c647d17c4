-- computes columns
SELECT auction, bidder, price * 0.908 AS price_in_euros, date_time, extra,
    CASE
        WHEN extract(hour FROM date_time) BETWEEN 8 AND 18 THEN 'daytime'
        WHEN extract(hour FROM date_time) NOT BETWEEN 7 AND 19 THEN 'nighttime'
        ELSE 'twilight'
    END AS period,
    length(extra) - length(replace(extra, 'c', '')) AS letters_c
FROM bid
WHERE price * 0.908 > 1000000 AND price * 0.908 < 50000000
