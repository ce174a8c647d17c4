-- Bets arrive at a thousand a second. If its horse wins, a bet pays its stake times its odds.
CREATE SOURCE IF NOT EXISTS bet (
    id bigint,
    race int,
    horse text,
    stake numeric(8,2),
    odds numeric(3,1),
    placed_at timestamptz
) WITH (
    connector = 'datagen',
    datagen.rows.per.second = 1000,
    fields.id.kind = 'sequence',
    fields.race.min = 1, fields.race.max = 100,
    fields.horse.values = 'Alder,Birch,Cedar,Hazel,Juniper,Larch,Rowan,Willow',
    fields.stake.min = 1, fields.stake.max = 200,
    fields.odds.min = 2, fields.odds.max = 14
);

-- What the bookmaker has taken on each horse, and must pay if it wins.
CREATE MATERIALIZED VIEW IF NOT EXISTS horse_payout AS
SELECT race, horse, count(*) AS bets, sum(stake) AS stakes, sum(round(stake * odds, 2)) AS payout
FROM bet
GROUP BY race, horse;

-- One horse wins, so the most that a race can lose is its largest payout less all its stakes.
CREATE MATERIALIZED VIEW IF NOT EXISTS race_risk AS
SELECT race, sum(bets) AS bets, sum(stakes) AS stakes, max(payout) AS payout,
       max(payout) - sum(stakes) AS worst_case
FROM horse_payout
GROUP BY race;

-- The races to worry about, each with the horse that would do the damage.
CREATE MATERIALIZED VIEW IF NOT EXISTS worst_races AS
SELECT r.race, min(h.horse) AS horse, r.bets, r.stakes, r.payout, r.worst_case
FROM race_risk r
JOIN horse_payout h ON h.race = r.race AND h.payout = r.payout
GROUP BY r.race, r.bets, r.stakes, r.payout, r.worst_case
ORDER BY r.worst_case DESC, r.race
LIMIT 20;
