package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestRewriteKeepsTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	file := func(count, message, rows, hash, last string) string {
		return "\ufeff" + strings.ReplaceAll("# kept\nstatement count "+count+
			"\nCREATE TABLE t AS\n# inside\n  SELECT generate_series(1, 3) AS a\n\n\n"+
			"statement error "+message+"\nSELECT 1 / 0\n\nquery II   rowsort\nSELECT a, a FROM t\n----\n3   3\n1   1\n2   2\n\n"+
			"skipif millrace\nquery I\nSELECT 1\n----\n2\n\n"+
			"query T\nSELECT unnest(ARRAY['b', '', NULL, E'x\\n\\ny'])\n----\n"+rows+"\n"+
			"hash-threshold 2\nquery I rowsort\nSELECT a FROM t\n----\n"+hash+"\n\nquery I\nSELECT 7"+last, "\n", "\r\n")
	}
	write(t, "a.slt", file("9", "other", "", "1", ""))
	contains(t, shell(t, strings.Fields("millrace test --rewrite a.slt"), ""), "ok   a.slt: 1 passed, 5 rewritten")
	want := file("3", "division by zero (22012)", "(empty)\n(empty)\nNULL\nb\nx\ny\n",
		"3 values hashing to c0710d6b4f15dfa88f600b0e6b624077", "\n----\n7")
	if got := read(t, "a.slt"); got != want {
		t.Errorf("got:\n%q\nwant:\n%q", got, want)
	}
	contains(t, shell(t, strings.Fields("millrace test a.slt"), ""), "ok   a.slt: 6 passed|")
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	const name, markup = `a"<&.slt`, `]]></failure><x y="&amp;">`
	write(t, name, "query T\nSELECT '"+markup+"' || chr(27)\n----\nother\n")
	write(t, "b.slt", "statement ok\nSELECT 1\n")
	contains(t, shell(t, strings.Fields("millrace test --junit new/out.xml ."), ""), "+ "+markup+`\x1B|`)
	var report struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	check(t, xml.Unmarshal([]byte(read(t, "new/out.xml")), &report))
	s := report.Suite
	if s.Tests != 2 || s.Failures != 1 || len(s.Cases) != 2 || s.Cases[0].Name != name || s.Cases[1].Failure != "" {
		t.Fatalf("got %+v", s)
	}
	contains(t, report.Suite.Cases[0].Failure, "- other\n    + "+markup+"\uFFFD")
}
