-- a window join
WITH newcomer AS (
    SELECT window_start, window_end, id, name
    FROM TUMBLE(person, date_time, INTERVAL '10 seconds')
    GROUP BY window_start, window_end, id, name
), selling AS (
    SELECT window_start, window_end, seller AS id
    FROM TUMBLE(auction, date_time, INTERVAL '10 seconds')
    GROUP BY window_start, window_end, seller
)
SELECT id, name, window_start FROM newcomer JOIN selling USING (window_start, window_end, id)
EMIT ON WINDOW CLOSE
