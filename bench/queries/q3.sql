-- joins auctions to people
SELECT name, city, state, auction.id
FROM person JOIN auction ON seller = person.id
WHERE state IN ('CA', 'ID', 'OR') AND category = 10
