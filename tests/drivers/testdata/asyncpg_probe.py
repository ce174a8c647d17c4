import asyncio

import asyncpg


async def main():
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        async with pool.acquire() as db:
            read = await db.prepare("SELECT * FROM kept ORDER BY id")
            print([(a.name, a.type.name, a.type.kind) for a in read.get_attributes()])
            rows = await read.fetch()
            print([tuple(row) for row in rows])
            places = ", ".join(f"${i + 1}" for i in range(len(rows[0])))
            await db.executemany(f"INSERT INTO copy VALUES ({places})", rows)
        # Going back to the pool has reset the connection.
        async with pool.acquire() as db:
            transaction = db.transaction()
            await transaction.start()
            print(await db.copy_records_to_table("part", columns=["n"], records=[(n,) for n in range(1, 101)]))
            print(sum([row["n"] async for row in db.cursor("SELECT n FROM part", prefetch=7)]))
            await transaction.rollback()


asyncio.run(main())
