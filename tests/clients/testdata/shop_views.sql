-- These are written as PostgreSQL prints them, since Millrace keeps a query's layout.
CREATE VIEW happy AS SELECT customer.id,
    customer.email
   FROM customer;
CREATE MATERIALIZED VIEW spent AS SELECT purchase.customer,
    sum(purchase.price) AS total
   FROM purchase
  GROUP BY purchase.customer;
CREATE UNIQUE INDEX ON spent (customer);
COMMENT ON MATERIALIZED VIEW spent IS 'By customer';
