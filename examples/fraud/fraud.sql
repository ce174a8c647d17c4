CREATE SOURCE IF NOT EXISTS payment (
    id bigint, card text, country text, amount numeric, at timestamp,
    WATERMARK FOR at AS at - INTERVAL '1 minute'
) WITH (connector = 'file', path = 'payments.csv') FORMAT PLAIN ENCODE CSV;

-- A card cannot be in two countries within ten minutes. The limit in time is also what lets the join forget.
CREATE MATERIALIZED VIEW IF NOT EXISTS suspect AS
SELECT second.id, second.card, first.country AS was_in, second.country AS now_in, second.at - first.at AS apart
FROM payment first
JOIN payment second ON second.card = first.card AND second.country <> first.country
    AND second.at > first.at AND second.at <= first.at + INTERVAL '10 minutes';
