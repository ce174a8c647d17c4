-- sessions
SELECT bidder, window_start, window_end, count(*) AS bids
FROM SESSION(bid, date_time, INTERVAL '10 seconds', bidder)
GROUP BY bidder, window_start, window_end
EMIT ON WINDOW CLOSE
