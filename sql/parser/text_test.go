package parser

import "testing"

func TestSubstitute(t *testing.T) {
	vars := map[string]string{"a": `it's "x"`, "dir": `c:\tmp`, "n": "7", "int": "no"}
	for sql, want := range map[string]string{
		`:n, :'a', :"a"`:                  `7, 'it''s "x"', "it's ""x"""`,
		`=:'dir'`:                         `= E'c:\\tmp'`,
		`:n::int :nn :'unset :n' :"n :n`:  `7::int :nn :'unset :n' :"n :n`,
		`':n'':n' ":n" :n`:                `':n'':n' ":n" 7`,
		`E'\' :n' '\' :n date'\' :n`:      `E'\' :n' '\' 7 date'\' 7`,
		"-- :n\n/* /* :n */ :n */ :n":     "-- :n\n/* /* :n */ :n */ 7",
		`$$:n$$ $q$ $$ :n $q$ $1:n a$$:n`: `$$:n$$ $q$ $$ :n $q$ $17 a$$7`,
		`: $ /* :n`:                       `: $ /* :n`,
		`:n:`:                             `7:`,
	} {
		if got := Substitute(sql, vars); got != want {
			t.Errorf("Substitute(%q) = %q, want %q", sql, got, want)
		}
	}
}

func TestQuoteIdentifier(t *testing.T) {
	for name, want := range map[string]string{
		"bid_1": "bid_1", "name": "name", "select": `"select"`, "time": `"time"`, "left": `"left"`,
		"Bid": `"Bid"`, "1a": `"1a"`, `a"b`: `"a""b"`, "é": `"é"`, "": `""`,
	} {
		if got := QuoteIdentifier(name); got != want {
			t.Errorf("QuoteIdentifier(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestLocate(t *testing.T) {
	for position, want := range map[int][2]int{0: {0, 0}, 1: {1, 1}, 3: {1, 3}, 4: {2, 1}, 6: {2, 2}, 99: {2, 3}} {
		if line, column := Locate("ab\néc", position); [2]int{line, column} != want {
			t.Errorf("Locate(%d) = %d, %d, want %v", position, line, column, want)
		}
	}
}
