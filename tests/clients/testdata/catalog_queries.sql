-- Each of these, with an empty line between them, must get the same answer from Millrace and PostgreSQL.
SELECT * FROM information_schema.schemata WHERE schema_name IN ('public', 'archive') ORDER BY 2

SELECT table_schema, table_name, table_type FROM information_schema.tables
WHERE table_schema IN ('public', 'archive') ORDER BY 1, 2

SELECT * FROM information_schema.columns WHERE table_name IN ('customer', 'purchase', 'note') ORDER BY 2, 3, 5

SELECT * FROM information_schema.table_constraints
WHERE table_schema IN ('public', 'archive') AND constraint_name !~ 'not_null' ORDER BY 3

SELECT * FROM information_schema.key_column_usage WHERE table_schema IN ('public', 'archive') ORDER BY 3, 8

SELECT * FROM information_schema.referential_constraints ORDER BY 3

SELECT * FROM information_schema.constraint_column_usage WHERE table_schema IN ('public', 'archive') ORDER BY 7, 4

SELECT * FROM information_schema.constraint_table_usage WHERE table_schema IN ('public', 'archive') ORDER BY 6

SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = 'public' ORDER BY 1

SELECT * FROM information_schema.sequences ORDER BY 3

SELECT * FROM information_schema.view_table_usage WHERE view_schema = 'public'

SELECT routine_name, routine_type, data_type, type_udt_name, routine_definition, is_deterministic, is_null_call
FROM information_schema.routines WHERE routine_schema = 'public' ORDER BY 1

SELECT parameter_name, ordinal_position, parameter_mode, data_type FROM information_schema.parameters
WHERE specific_schema = 'public' ORDER BY 1

SELECT * FROM information_schema.table_privileges WHERE table_schema IN ('public', 'archive') ORDER BY 5, 2, 6

SET ROLE "Ann Lee";
SELECT table_name FROM information_schema.tables WHERE table_schema IN ('public', 'archive') ORDER BY 1;
SELECT * FROM information_schema.role_table_grants ORDER BY 5, 2, 6;
SELECT * FROM information_schema.enabled_roles ORDER BY 1;
SELECT * FROM information_schema.applicable_roles ORDER BY 1;
SELECT table_name, count(*) FROM information_schema.table_constraints GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM information_schema.constraint_column_usage WHERE table_schema = 'public';
SELECT sequencename, last_value FROM pg_sequences ORDER BY 1

SELECT * FROM pg_indexes WHERE schemaname IN ('public', 'archive') ORDER BY 3

SELECT * FROM pg_tables WHERE schemaname IN ('public', 'archive') ORDER BY 2

SELECT * FROM pg_sequences ORDER BY 2

SELECT indexrelid::regclass::text, indisunique, indisprimary, indnullsnotdistinct, indkey, indoption, indcollation
FROM pg_index WHERE indrelid >= 16384 AND indrelid::regclass::text !~ 'pg_toast' ORDER BY 1

SELECT conname, contype, conrelid::regclass, conindid::regclass, confrelid::regclass, confdeltype, conkey, confkey,
    pg_get_constraintdef(oid), pg_get_expr(conbin, conrelid), obj_description(oid, 'pg_constraint')
FROM pg_constraint WHERE conrelid >= 16384 ORDER BY 1

SELECT attname, atttypmod, attlen, attndims, attbyval, attalign, attstorage, attidentity, attgenerated, attcollation
FROM pg_attribute WHERE attrelid IN ('customer'::regclass, 'purchase'::regclass, 'archive.note'::regclass)
AND attnum > 0 ORDER BY attrelid::regclass::text, attnum

SELECT oid, typname, typlen, typbyval, typtype, typcategory, typispreferred, typelem, typarray, typcollation,
    typinput = 'array_in'::regproc
FROM pg_type WHERE typname ~ '^_?(bool|int[248]|float[48]|numeric|text|varchar|timestamptz|jsonb|uuid|oid|int2vector)$'
ORDER BY 1

SELECT DISTINCT ev_class::regclass::text, refobjid::regclass::text, deptype
FROM pg_depend JOIN pg_rewrite ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
WHERE ev_class >= 16384 AND (refobjid <> ev_class OR deptype = 'i') ORDER BY 1, 2

SELECT grantee::regrole::text, privilege_type, is_grantable
FROM pg_class, aclexplode(relacl) WHERE relname = 'purchase' ORDER BY 1, 2

SELECT acldefault(kind, 'staff'::regrole) FROM unnest('{r,s,d,f,n,T,l,L,F,S,t}'::"char"[]) AS kind
