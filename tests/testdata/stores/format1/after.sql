-- These take back rows that the stored state holds, and add rows that must meet it.
DELETE FROM sale WHERE price > 248 OR customer = 39;
DELETE FROM customer WHERE id = 3;
UPDATE sale SET price = price + 1, weight = 0.1 WHERE id < 100;
UPDATE customer SET tier = 'gold' WHERE name = 'c5';
INSERT INTO customer (name) VALUES ('new');
INSERT INTO sale VALUES (5000, 45, 1, 1), (5001, 1, 2, 2);
INSERT INTO sample TABLE sample;
INSERT INTO click VALUES (1, '2030-01-01 00:23'), (7, '2030-01-01 01:00');
ALTER SOURCE bid SET (nexmark.event.num = 150);
FLUSH;
