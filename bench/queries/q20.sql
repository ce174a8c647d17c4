-- joins, keeping every bid
SELECT bid.*, item_name, description, initial_bid, reserve, auction.date_time AS opened, expires, seller, category,
    auction.extra AS auction_extra
FROM bid JOIN auction ON id = bid.auction
WHERE category = 10
