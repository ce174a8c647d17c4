import os

import pyodbc

env = os.environ
db = pyodbc.connect(
    driver="PostgreSQL Unicode", server="127.0.0.1", port=env["PGPORT"], database=env["PGDATABASE"],
    uid=env["PGUSER"], pwd=env["PGPASSWORD"], UseDeclareFetch=1, Fetch=7,
)
cursor = db.cursor()
print(sorted((t.table_name, t.table_type) for t in cursor.tables(schema="public")))
for relation in ("kept", "plain"):
    for c in cursor.columns(relation, schema="public").fetchall():
        print(c.column_name, c.type_name, c.data_type, c.column_size, c.nullable)
print([k.column_name for k in cursor.primaryKeys("part")], [k.pktable_name for k in cursor.foreignKeys(foreignTable="part")])
print([(i.index_name, i.column_name) for i in cursor.statistics("sample") if i.index_name])

rows = cursor.execute("SELECT * FROM kept ORDER BY id").fetchall()
print([column[:2] for column in cursor.description])
for row in rows:
    print(tuple(row))
    cursor.execute("INSERT INTO copy VALUES (%s)" % ", ".join("?" * len(row)), *row)
print(sum(n for (n,) in cursor.execute("SELECT generate_series(1, 100)")))
db.commit()
