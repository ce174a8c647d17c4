-- hopping counts, joined to their maximum
WITH tally AS (
    SELECT window_start, window_end, auction, count(*) AS bids
    FROM HOP(bid, date_time, INTERVAL '2 seconds', INTERVAL '10 seconds')
    GROUP BY window_start, window_end, auction
), busiest AS (
    SELECT window_start, window_end, max(bids) AS record FROM tally GROUP BY window_start, window_end
)
SELECT window_start, auction, bids
FROM tally JOIN busiest USING (window_start, window_end)
WHERE bids >= record
EMIT ON WINDOW CLOSE
