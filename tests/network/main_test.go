package network

import (
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

func TestMain(m *testing.M) { program.Main(m) }

// expectCode fails the test unless a statement fails with a SQLSTATE.
func expectCode(c *program.Client, sql, code string) {
	c.T.Helper()
	if err := c.Exec(sql); program.SQLState(err) != code {
		c.T.Errorf("got %v, want %s from %s", err, code, sql)
	}
}
