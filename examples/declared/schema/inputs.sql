CREATE TABLE product (
  sku      text PRIMARY KEY,
  category text NOT NULL
);

CREATE TABLE sale (
  id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  sku    text NOT NULL,
  amount numeric(12, 2) NOT NULL CHECK (amount > 0)
);
