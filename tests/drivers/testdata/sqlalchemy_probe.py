import sqlalchemy

engine = sqlalchemy.create_engine("postgresql://")
inspector = sqlalchemy.inspect(engine)
print(inspector.default_schema_name, sorted(inspector.get_table_names()), sorted(inspector.get_view_names()))
for relation in ("kept", "plain", "sample", "part"):
    for column in inspector.get_columns(relation):
        print(relation, {**column, "type": repr(column["type"])})
for table in ("sample", "part"):
    print(inspector.get_pk_constraint(table), inspector.get_foreign_keys(table), inspector.get_indexes(table))
    print(inspector.get_unique_constraints(table), inspector.get_check_constraints(table))
    print(inspector.get_table_comment(table))
print(inspector.get_enums(), inspector.get_sequence_names(), "sample" in inspector.get_view_definition("plain"))

metadata = sqlalchemy.MetaData()
metadata.reflect(engine, views=True)
kept, copy = metadata.tables["kept"], metadata.tables["copy"]
with engine.begin() as db:
    for row in db.execute(kept.select().order_by(kept.c.id)).mappings().all():
        print(dict(row))
        db.execute(copy.insert().values({k: sqlalchemy.null() if v is None else v for k, v in row.items()}))
