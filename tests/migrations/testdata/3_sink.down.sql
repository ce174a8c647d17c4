DROP SINK totals_out;
