package wire

import (
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestFieldsOfViolations(t *testing.T) {
	c := serve(t).connect()
	c.exec(`CREATE SCHEMA s; SET search_path = s; CREATE TABLE a (id int PRIMARY KEY CHECK (id > 0));
		CREATE TABLE b (id int REFERENCES a); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)`)
	for sql, want := range map[string]string{
		"INSERT INTO a VALUES (NULL)": "[s a id ]",
		"INSERT INTO a VALUES (0)":    "[s a  a_id_check]",
		"INSERT INTO a VALUES (1)":    "[s a  a_pkey]",
		"INSERT INTO b VALUES (2)":    "[s b  b_id_fkey]",
		"DELETE FROM a":               "[s b  b_id_fkey]",
	} {
		_, err := c.Exec(t.Context(), sql)
		e, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			t.Fatalf("%s: got %v", sql, err)
		}
		equal(t, fmt.Sprint([]string{e.SchemaName, e.TableName, e.ColumnName, e.ConstraintName}), want)
	}
}
