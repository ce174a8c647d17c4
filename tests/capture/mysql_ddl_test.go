package capture

import (
	"fmt"
	"strings"
	"testing"
)

// TestMySQLFollowsDDL reads each statement long after the catalog has moved on.
func TestMySQLFollowsDDL(t *testing.T) {
	p := newMySQLPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY, a int, n int unsigned, b int, s varchar(9), e enum('x', 'y'), d decimal(5, 2)) CHARSET latin1")
	p.down.Must("CREATE TABLE t (id int, n bigint, s text, e text, d numeric) WITH (connection = my, table.name = 't')")
	changes := []string{
		"ALTER TABLE t ADD c int FIRST, ADD (f int, g text)", "ALTER TABLE t DROP a, MODIFY b bigint AFTER id",
		"ALTER TABLE shop.t MODIFY n integer(4) unsigned NOT NULL COMMENT 'moved' FIRST, CHANGE s S varchar(9) AFTER n",
		"ALTER TABLE t RENAME COLUMN b TO c, RENAME COLUMN c TO b", "ALTER TABLE t CHANGE f z int, ADD a int AFTER z, DROP g",
		"ALTER TABLE t MODIFY e enum('x', 'y', 'z'), MODIFY d numeric(5, 2) DEFAULT 1",
		"ALTER TABLE t ADD spot point AFTER id, ADD w varchar(3) CHARSET cp1251 INVISIBLE FIRST, ALGORITHM = COPY",
		"/*!40000 ALTER TABLE `t` DISABLE KEYS */", "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (ID), ADD INDEX (n), ENGINE = InnoDB",
		"ALTER TABLE t DEFAULT CHARSET utf8mb4; ALTER TABLE t MODIFY s varchar(9) COLLATE latin1_bin", "OPTIMIZE TABLE t",
		`SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'; ALTER TABLE "t" ADD "q,""" int FIRST`,
		"SET NAMES latin1; ALTER TABLE t ADD `\xe9` int FIRST; SET NAMES utf8mb4; ALTER TABLE t DROP `é`",
		"CREATE TABLE u LIKE t; ALTER TABLE u DROP n; RENAME TABLE u TO v; DROP TABLE v",
		"CREATE TRIGGER tr BEFORE INSERT ON t FOR EACH ROW SET NEW.d = NEW.d + 1",
	}
	if p.my.IsMySQL {
		changes = append(changes, "ALTER TABLE t ADD INDEX ((n + 1))", "ALTER TABLE t ADD last bigint DEFAULT (n + 1), ADD UNIQUE (a)")
	} else {
		changes = append(changes, "ALTER TABLE t ADD long_one text, ADD UNIQUE (long_one)",
			"SET STATEMENT max_statement_time = 100 FOR ALTER TABLE t WAIT 5 ADD IF NOT EXISTS a int FIRST, DROP IF EXISTS none, ADD u uuid FIRST",
			"SET binlog_alter_two_phase = ON; ALTER TABLE t ADD twice int FIRST, ALGORITHM = COPY")
	}
	const query = "SELECT id, n, s, e, d FROM t"
	for half, some := range [][]string{changes[:7], changes[7:]} {
		p.whileDown(func() {
			for i, change := range some {
				p.up.Must(strings.Split(change, "; ")...)
				p.up.Must(fmt.Sprintf("INSERT INTO t (id, n, s, e, d) VALUES (%d, 4000000000, 'é', %d, 1.5)", 100*half+i, 2+half))
			}
		})
		p.expectEqual(query)
	}
}

func TestMySQLStopsOneTable(t *testing.T) {
	p := newMySQLPair(t)
	cases := []struct{ changes, reason string }{
		{"ALTER TABLE @ DROP n, ADD n int", `"n" was dropped`}, {"ALTER TABLE @ CHANGE n m int", `"n" was renamed`},
		{"ALTER TABLE @ MODIFY n int unsigned", `"n" has changed its type`},
		{"ALTER TABLE @ CONVERT TO CHARACTER SET latin1", `"e" has changed its type`},
		{"ALTER TABLE @ MODIFY e enum('b', 'a')", `"e" has changed its type`},
		{"ALTER TABLE @ MODIFY e enum('a', 'b') CHARSET cp1251", "not understood"},
		{"SET sql_mode = ''; ALTER TABLE @ MODIFY n int NOT NULL", "without being logged"},
		{"ALTER TABLE @ DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)", "another primary key"},
		{"DROP INDEX `PRIMARY` ON @", "another primary key"}, {"ALTER TABLE @ ENGINE = MyISAM", "left InnoDB"},
		{"DROP TABLE @; CREATE TABLE @ LIKE sound", "was dropped"}, {"ALTER TABLE @ RENAME TO @_old", "was renamed"},
		{"CREATE TABLE @_new LIKE @; RENAME TABLE @ TO @_old, @_new TO @", "swapped"},
		{"ALTER TABLE @ PARTITION BY HASH (id) PARTITIONS 2; ALTER TABLE @ TRUNCATE PARTITION p0, p1", "without being logged"},
		{"CREATE TABLE @_all LIKE @; ALTER TABLE @_all PARTITION BY HASH (id); ALTER TABLE @_all EXCHANGE PARTITION p0 WITH TABLE @", "without being logged"},
		{"ALTER TABLE @ ADD FOREIGN KEY (n) REFERENCES sound (id) ON DELETE SET NULL", "foreign key"},
		{"SET binlog_row_image = MINIMAL; UPDATE @ SET n = 2", "binlog_row_image"},
		{"XA START '@'; UPDATE @ SET n = 2; XA END '@'; XA PREPARE '@'; XA COMMIT '@'", "XA"},
		{"SET sql_log_bin = 0; ALTER TABLE @ ADD m int FIRST; SET sql_log_bin = 1; UPDATE @ SET n = 2", "not in the binary log"},
	}
	p.up.Must("CREATE TABLE sound (id int PRIMARY KEY, n int, e enum('a', 'b'))", "INSERT INTO sound VALUES (1, 1, 'a')")
	creates := []string{fromMySQL("sound")}
	for i := range cases {
		name := fmt.Sprint("t", i)
		p.up.Must("CREATE TABLE "+name+" LIKE sound", "INSERT INTO "+name+" SELECT * FROM sound")
		creates = append(creates, fromMySQL(name))
	}
	p.down.Must(creates...)
	p.whileDown(func() {
		for i, c := range cases {
			p.my.Connect().Must(strings.Split(strings.ReplaceAll(c.changes, "@", fmt.Sprint("t", i)), "; ")...)
		}
		p.up.Must("INSERT INTO sound VALUES (2, 2, 'b')", "INSERT INTO t2 VALUES (2, 2, 'b')")
	})
	expectCode(p.down, "FLUSH", "55000")
	p.down.Await("SELECT count(*) FROM sound", "2")
	for i, c := range cases {
		p.expectStopped(fmt.Sprint("t", i), c.reason)
		p.down.Expect(fmt.Sprint("TABLE t", i), "1|1|a")
	}
	p.down.Must("ALTER TABLE t2 RESNAPSHOT")
	p.down.Expect("TABLE t2", "1|1|a", "2|2|b")

	if p.my.IsMySQL {
		p.up.Must("CREATE TABLE doc (j json)", "INSERT INTO doc VALUES (json_array(1, repeat('x', 100)))")
		p.down.Must(fromMySQL("doc"))
		p.up.Must("SET binlog_row_value_options = PARTIAL_JSON", "UPDATE doc SET j = json_set(j, '$[0]', 2)")
		p.expectStopped("doc", "part of a JSON value")
	}
	p.up.Must("CREATE DATABASE other", "USE other", "CREATE TABLE sound (n int)", "SET binlog_format = STATEMENT",
		"INSERT INTO sound VALUES (1)", "SET binlog_format = ROW", "INSERT INTO shop.sound VALUES (3, 3, 'a')")
	p.down.Await("SELECT count(*) FROM sound", "3")
	p.up.Must("SET binlog_format = STATEMENT", "DELETE FROM shop.sound")
	p.expectStopped("sound", "logged as a statement")
	p.down.Must("ALTER TABLE sound RESNAPSHOT")
	if !p.my.IsMySQL { // MySQL reads no file by default.
		p.up.Must("SELECT 4, 4, 'a' INTO OUTFILE 'rows'", "LOAD DATA INFILE 'rows' INTO TABLE shop.sound")
		p.expectStopped("sound", "logged as a statement")
		p.down.Must("ALTER TABLE sound RESNAPSHOT")
	}
	p.up.Must("DROP DATABASE shop")
	p.expectStopped("sound", "database was dropped")
}
