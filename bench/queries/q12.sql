-- tumbling counts
SELECT bidder, window_start, window_end, count(*) AS bids
FROM TUMBLE(bid, date_time, INTERVAL '10 seconds')
GROUP BY bidder, window_start, window_end
EMIT ON WINDOW CLOSE
