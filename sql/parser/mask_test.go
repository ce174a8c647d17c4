package parser

import (
	"strings"
	"testing"
)

func TestMaskHidesCredentials(t *testing.T) {
	for _, sql := range []string{
		`CREATE SECRET s AS 'hunter2' oops`,
		`CREATE SECRET s AS 'hunter2`,
		`CREATE SECRET s AS hunter2`,
		`CREATE SECRET s AS "hunter2"`,
		`CREATE SECRET s 'hunter2'`,
		`CREATE SECRET s AS 'it's hunter2'`,
		`CREATE SECRT s AS 'hunter2'`,
		`ALTER SECRET s AS $$a; hunter2$$ oops`,
		`SELECT 'open; CREATE SECRET s AS 'hunter2'`,
		`CREATE SINK s FROM v WITH (properties.sasl.password = 'a, hunter2' oops)`,
		`CREATE SINK s FROM v WITH (properties.sasl.password 'hunter2')`,
		`CREATE SINK s FROM v WITH (properties.ssl.key.pem = E'a\' hunter2)`,
		`CREATE ROLE r PASSWORD $$a; hunter2$$ oops`,
		`CREATE ROLE r PASSWORD $p$hunter2$p$ oops`,
		`CREATE ROLE r PASSWORD U&'hunter2' oops`,
		`ALTER ROLE r PASSWORD "hunter2"`,
		`CREATE SINK s FROM v WITH (url 'http://me:hunter2@host')`,
	} {
		_, err := Parse(sql)
		if masked := Mask(sql); err == nil || len(masked) != len(sql) || strings.Contains(masked+err.Error(), "hunter2") {
			t.Errorf("%s\nis shown as %s\nwith %v", sql, masked, err)
		}
	}
	for _, sql := range []string{`SELECT password, "password" FROM t`, `CREATE FUNCTION f() RETURNS int AS 'SELECT 1'`} {
		if masked := Mask(sql); masked != sql {
			t.Errorf("%s\nis shown as %s", sql, masked)
		}
	}
}
