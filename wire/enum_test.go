package wire

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestEnums(t *testing.T) {
	c := serve(t).connect()
	c.exec("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE t (m mood PRIMARY KEY, past mood[])")

	// A driver that does not know the type sends and gets text.
	c.exec("INSERT INTO t VALUES ($1, $2)", "ok", "{sad}")
	c.expect("ok", "SELECT m FROM t WHERE m = $1", "ok")
	_, err := c.Exec(t.Context(), "INSERT INTO t VALUES ($1)", "glad")
	hasCode(t, err, pgerr.InvalidTextRepresentation)

	described, err := c.PgConn().Prepare(t.Context(), "", "SELECT m, past FROM t WHERE m = $1 AND past = $2", nil)
	check(t, err)
	oid, arrayOID := described.Fields[0].DataTypeOID, described.Fields[1].DataTypeOID
	equal(t, fmt.Sprint(described.ParamOIDs), fmt.Sprint([]uint32{oid, arrayOID}))
	c.expect(fmt.Sprint(oid), "SELECT DISTINCT enumtypid FROM pg_enum")

	mood := &pgtype.Type{Name: "mood", OID: oid, Codec: &pgtype.EnumCodec{}}
	c.TypeMap().RegisterTypes([]*pgtype.Type{
		mood, {Name: "_mood", OID: arrayOID, Codec: &pgtype.ArrayCodec{ElementType: mood}},
	})
	array, err := c.TypeMap().Encode(arrayOID, pgproto3.BinaryFormat, []string{"ok", "sad"}, nil)
	check(t, err)
	binary := []int16{pgproto3.BinaryFormat}
	result := c.PgConn().ExecParams(t.Context(), "SELECT $1, $2, $2::text", [][]byte{[]byte("sad"), array},
		[]uint32{oid, arrayOID}, binary, binary).Read()
	check(t, result.Err)
	equal(t, fmt.Sprintf("%q", result.Rows), fmt.Sprintf(`[["sad" %q "{ok,sad}"]]`, array))

	rows := pgx.CopyFromRows([][]any{{"sad", []string{"ok"}}})
	_, err = c.CopyFrom(t.Context(), pgx.Identifier{"t"}, []string{"m", "past"}, rows)
	check(t, err)
	c.expect("{ok}", "SELECT past::text FROM t ORDER BY m LIMIT 1")

	// Prepared statements outlive changes to the type.
	c.exec("ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok'")
	c.exec("INSERT INTO t VALUES ($1, $2)", "meh", "{meh}")
	c.exec("ALTER TYPE mood RENAME VALUE 'meh' TO 'flat'")
	c.expect("flat", "SELECT m FROM t WHERE m = $1", "flat")

	// A parameter that is read before a renaming commits is stored under the new label.
	c.exec("BEGIN; ALTER TYPE mood RENAME VALUE 'flat' TO 'level'; DELETE FROM t")
	c.exec("INSERT INTO t VALUES ($1, $2)", "flat", "{flat}")
	c.exec("COMMIT")
	c.expect("(level,{level})", "SELECT t::text FROM t WHERE m = 'level'")
}
