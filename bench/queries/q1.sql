-- converts a currency
SELECT auction, bidder, price * 0.908 AS price_in_euros, date_time, extra FROM bid
