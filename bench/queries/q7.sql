-- an interval join with a tumbling maximum
WITH highest AS (
    SELECT window_end, max(price) AS record
    FROM TUMBLE(bid, date_time, INTERVAL '10 seconds')
    GROUP BY window_start, window_end
)
SELECT auction, bidder, price, date_time, extra
FROM bid JOIN highest ON price = record
WHERE date_time >= window_end - INTERVAL '10 seconds' AND date_time < window_end
EMIT ON WINDOW CLOSE
