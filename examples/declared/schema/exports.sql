-- This file sorts before those that declare what it reads, which does not matter.
CREATE SINK revenue_export FROM revenue
  WITH (connector = 'file', path = :'out')
  FORMAT UPSERT ENCODE JSON;
