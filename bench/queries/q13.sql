-- a lookup join
CREATE TABLE side_input (key bigint PRIMARY KEY, value text);
INSERT INTO side_input SELECT n, n::text FROM generate_series(0, 9999) AS n;

SELECT auction, bidder, price, date_time, value
FROM bid JOIN side_input FOR SYSTEM_TIME AS OF PROCTIME() ON key = auction % 10000
