package capture

import (
	"flag"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

var kills = flag.Int("kills", 6, "how often the server is killed")

func TestMain(m *testing.M) { program.Main(m) }

// expectCode fails the test unless a statement fails with a SQLSTATE.
func expectCode(c *program.Client, sql, code string) {
	c.T.Helper()
	if err := c.Exec(sql); program.SQLState(err) != code {
		c.T.Errorf("got %v, want %s from %s", err, code, sql)
	}
}
