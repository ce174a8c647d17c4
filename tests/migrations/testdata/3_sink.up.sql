CREATE SINK totals_out FROM totals WITH (connector = 'file', path = '$DIR/totals') FORMAT UPSERT ENCODE JSON;
