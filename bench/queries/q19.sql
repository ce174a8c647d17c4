-- ranks each auction's ten best bids
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS standing FROM bid
)
SELECT * FROM numbered WHERE standing <= 10
