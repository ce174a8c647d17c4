-- +goose Up
CREATE TABLE product (sku text PRIMARY KEY, category text NOT NULL);

-- +goose ENVSUB ON
CREATE SOURCE sale (
    id bigint, sku text, quantity int, price numeric(10,2), at timestamp,
    amount numeric AS quantity * price,
    WATERMARK FOR at AS at - INTERVAL '1 minute'
) WITH (connector = 'file', path = '${SALES_FOLDER:-sales/}') FORMAT PLAIN ENCODE JSON;
-- +goose ENVSUB OFF

-- +goose Down
DROP SOURCE sale;
DROP TABLE product;
