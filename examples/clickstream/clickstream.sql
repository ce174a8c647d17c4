-- Clicks may arrive up to half a minute out of order. When the site falls silent, time moves on without them.
CREATE SOURCE IF NOT EXISTS click (
    visitor text, page text, at timestamp,
    WATERMARK FOR at AS at - INTERVAL '30 seconds'
) WITH (connector = 'file', path = 'clicks.jsonl', idle_timeout = '1 minute', max_future = '1 day')
  FORMAT PLAIN ENCODE JSON;

-- A visit ends when its visitor has done nothing for 15 minutes.
CREATE MATERIALIZED VIEW IF NOT EXISTS visit WITH (retention = '30 days') AS
SELECT visitor, window_start, window_end, count(*) AS clicks, max(at) - min(at) AS stayed,
       bool_or(page = '/thanks') AS bought
FROM SESSION(click, at, INTERVAL '15 minutes', visitor)
GROUP BY visitor, window_start, window_end
EMIT ON WINDOW CLOSE;

-- The end of a session has a watermark of its own, so finished visits can go into windows in turn.
CREATE MATERIALIZED VIEW IF NOT EXISTS hourly AS
SELECT date_trunc('hour', window_end) AS hour, count(*) AS visits,
       count(*) FILTER (WHERE clicks = 1) AS bounces, count(*) FILTER (WHERE bought) AS sales
FROM visit
GROUP BY hour;
