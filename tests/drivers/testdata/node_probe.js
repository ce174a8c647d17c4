const { Client } = require("pg");

async function main() {
  const db = new Client();
  await db.connect();
  const { fields, rows } = await db.query({ name: "read", text: "SELECT * FROM kept WHERE id > $1 ORDER BY id", values: [0] });
  console.log(JSON.stringify(fields.map((f) => [f.name, f.columnID, f.dataTypeID < 16384 ? f.dataTypeID : "own"])));
  const places = fields.map((_, i) => "$" + (i + 1));
  for (const row of rows) {
    console.log(JSON.stringify(row));
    await db.query(`INSERT INTO copy VALUES (${places})`, Object.values(row));
  }
  await db.end();
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
