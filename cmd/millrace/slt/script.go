package slt

import (
	"os"
	"slices"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	separator     = "----"
)

// script is a test file. It keeps each line as it was written, so that a rewrite changes nothing else.
type script struct {
	path   string
	marked bool
	// lines have their line breaks.
	lines   []string
	records []*record
}

// record is a statement, a query or a directive.
type record struct {
	script *script
	// head is the words of the first line, which is lines[first] of the script.
	head  []string
	first int
	// connection names the session to use.
	connection string
	// skipped is set if a condition rules the record out.
	skipped bool

	sql string
	// expected is what follows the separator. With that it takes up lines[cut:end].
	expected []string
	cut, end int
}

// engines are the names that skipif and onlyif know Millrace by.
var engines = []string{"millrace", "postgresql"}

func readScript(path string) (*script, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	s := &script{path: path, marked: marked, lines: slices.Collect(strings.Lines(text))}
	r := &record{script: s}
	for i := 0; i < len(s.lines); i++ {
		switch head := strings.Fields(s.lines[i]); {
		case len(head) == 0 || strings.HasPrefix(head[0], "#"):
		case len(head) >= 2 && (head[0] == "skipif" || head[0] == "onlyif"):
			r.skipped = r.skipped || slices.Contains(engines, head[1]) == (head[0] == "skipif")
		case len(head) == 2 && head[0] == "connection":
			r.connection = head[1]
		default:
			r.head, r.first = head, i
			r.readBody()
			s.records, i, r = append(s.records, r), r.end-1, &record{script: s}
		}
	}
	return s, nil
}

func (s *script) line(i int) string { return strings.TrimRight(s.lines[i], "\r\n") }

func (s *script) isBlank(i int) bool { return i >= len(s.lines) || strings.TrimSpace(s.lines[i]) == "" }

// readBody reads the lines after the head, up to a blank one. A directive has none.
func (r *record) readBody() {
	s := r.script
	if r.end = r.first + 1; directives[r.head[0]] {
		return
	}
	// Nothing waits here, so the first answer is the one that any retry would get.
	if n := len(r.head) - 4; n > 0 && r.head[n] == "retry" && r.head[n+2] == "backoff" {
		r.head = r.head[:n]
	}
	var sql []string
	for ; !s.isBlank(r.end) && strings.TrimSpace(s.lines[r.end]) != separator; r.end++ {
		if line := s.line(r.end); strings.HasPrefix(line, "#") {
			sql = append(sql, "") // which keeps the numbers of the others
		} else {
			sql = append(sql, line)
		}
	}
	if r.sql, r.cut = strings.Join(sql, "\n"), r.end; s.isBlank(r.end) {
		return
	}
	// A message may have a blank line in it, and ends at two, unless a record follows the one.
	goesOn := func(i int) bool { return r.expectsError() && !s.isBlank(i+1) && !s.startsRecord(i+1) }
	for r.end++; !s.isBlank(r.end) || goesOn(r.end); r.end++ {
		r.expected = append(r.expected, s.line(r.end))
	}
}

// directives are the records that are a single line.
var directives = map[string]bool{
	"halt": true, "include": true, "control": true, "hash-threshold": true, "sleep": true, "clock": true,
}

// startsRecord reports whether a line that is not blank could be the first of a record, or a comment before one.
func (s *script) startsRecord(i int) bool {
	word := strings.Fields(s.lines[i])[0]
	return directives[word] || strings.HasPrefix(word, "#") ||
		slices.Contains([]string{"statement", "query", "skipif", "onlyif", "connection"}, word)
}

func (r *record) expectsError() bool { return r.word(1) == "error" }

// word returns a word of the head, or nothing.
func (r *record) word(i int) string {
	if i >= len(r.head) {
		return ""
	}
	return r.head[i]
}

// rest returns the words of the head from one on.
func (r *record) rest(i int) string { return strings.Join(r.head[min(i, len(r.head)):], " ") }
