import psycopg2
import psycopg2.extras

db = psycopg2.connect("")
cursor = db.cursor()
cursor.execute("SELECT * FROM kept ORDER BY id")
names = [column.name for column in cursor.description]
print([(c.name, c.type_code if c.type_code < 16384 else "own", c.precision, c.scale) for c in cursor.description])
for row in cursor.fetchall():
    values = [bytes(v) if isinstance(v, memoryview) else v for v in row]
    print(values)
    values = [psycopg2.extras.Json(v) if isinstance(v, dict) else v for v in values]
    cursor.execute("INSERT INTO copy VALUES (%s)" % ", ".join(["%s"] * len(names)), values)

paged = db.cursor("paged")
paged.itersize = 7
paged.execute("SELECT generate_series(1, %s)", [100])
print(sum(n for (n,) in paged))
db.commit()
