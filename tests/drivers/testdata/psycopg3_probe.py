import psycopg
from psycopg.types import TypeInfo
from psycopg.types.json import Json, Jsonb

with psycopg.connect("", prepare_threshold=0) as db:
    print(TypeInfo.fetch(db, "mood").name, TypeInfo.fetch(db, "int4").array_oid)
    for binary in (True, False):
        cursor = db.execute("SELECT * FROM kept ORDER BY id", binary=binary)
        names = [column.name for column in cursor.description]
        rows = cursor.fetchall()
        # The bytes of an array hold its type's OID.
        print(names, [[v for name, v in zip(names, row) if name != "c_moods" or not binary] for row in rows])
    wrap = {"c_json": Json, "c_jsonb": Jsonb}
    with db.pipeline():
        for row in rows:
            values = [wrap[name](v) if name in wrap and v else v for name, v in zip(names, row)]
            db.execute("INSERT INTO copy VALUES (%s)" % ", ".join(["%s"] * len(names)), values)
    with db.transaction(force_rollback=True), db.cursor() as cursor:
        with cursor.copy("COPY part (n) FROM STDIN") as copy:
            for n in range(1, 101):
                copy.write_row([n])
        with db.cursor("paged") as paged:
            paged.execute("SELECT n FROM part WHERE n > %s ORDER BY n", [90])
            print(paged.fetchmany(3), paged.fetchall())
