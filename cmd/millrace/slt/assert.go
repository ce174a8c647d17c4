package slt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// runSQL runs a statement or query, and compares what it gives with what the record expects.
func (r *run) runSQL(ctx context.Context) (err error) {
	record := r.record
	if fault := record.fault(); fault != "" {
		return r.stop(fault)
	}
	if r.clients[record.connection] == nil {
		c, err := r.connect()
		if err != nil {
			return err
		}
		r.clients[record.connection] = c
	}
	sql, failures := parser.Substitute(record.sql, r.Vars), len(r.Failures)
	got, refusal := r.clients[record.connection].query(ctx, sql)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case refusal == nil && record.expectsError():
		return r.stop("it succeeded, but an error was expected")
	case refusal != nil && record.expectsError() && isAnswer(refusal):
		r.compareError(pgerr.From(refusal), sql)
	case refusal != nil:
		cause := pgerr.From(refusal)
		text := "ERROR: " + describe(cause)
		if line, column := parser.Locate(sql, cause.Position); line > 0 {
			text = fmt.Sprintf("%s:%d:%d: %s", record.script.path, record.first+1+line, column, text)
		}
		return r.stop("the "+record.word(0)+" failed", supplemented(text, cause, sql)...)
	case record.word(0) == "query":
		r.compareAnswer(got)
	case record.word(1) == "count" && record.word(2) != strconv.Itoa(got.count):
		r.differs(record.withHead(2, strconv.Itoa(got.count)),
			fmt.Sprintf("wrong count: expected %s, got %d", record.word(2), got.count))
	}
	if len(r.Failures) == failures && r.edits[record] == nil {
		r.Passed++
	}
	return nil
}

// isAnswer reports whether an error is the database's verdict on a statement, and so one that a test can expect.
func isAnswer(err error) bool {
	return !errors.Is(err, errTimeout) && !errors.Is(err, errCopy) && !pgerr.Is(err, pgerr.InternalError)
}

// fault says what is wrong with the way that a statement or query is written, if anything is.
func (r *record) fault() string {
	isStatement := r.word(0) == "statement"
	switch _, notNumber := strconv.Atoi(r.word(2)); {
	case strings.TrimSpace(r.sql) == "":
		return "there is no SQL on the next line"
	case r.expectsError():
	case isStatement && r.word(1) != "ok" && (r.word(1) != "count" || notNumber != nil):
		return "write statement ok, statement error or statement count N"
	case isStatement && r.cut < r.end:
		return "a statement has no rows to compare; write query"
	case !isStatement && slices.Contains(sortModes, r.word(1)):
		return "write a letter for each column before the sort mode, as in query IT " + r.word(1)
	case !isStatement && r.word(2) != "" && !slices.Contains(sortModes, r.word(2)):
		return fmt.Sprintf("unknown sort mode %q; use nosort, rowsort or valuesort", r.word(2))
	}
	return ""
}

// describe returns an error as a record can expect it.
func describe(e *pgerr.Error) string { return fmt.Sprintf("%s (%s)", e.Message, e.Code) }

var variableReference = regexp.MustCompile(`^:['"]?(\w+)`)

// supplemented returns a line about an error in some SQL, and then its detail and hint.
func supplemented(line string, e *pgerr.Error, sql string) []string {
	if e.Code == pgerr.SyntaxError && e.Position > 0 && e.Position <= len(sql) {
		if match := variableReference.FindStringSubmatch(sql[e.Position-1:]); match != nil {
			e = e.Hintf("The variable %s is not set. Give it a value with --var %[1]s=VALUE.", match[1])
		}
	}
	lines := []string{line}
	for _, field := range [][2]string{{"DETAIL", e.Detail}, {"HINT", e.Hint}, {"CONTEXT", e.Where}} {
		if label, text := field[0], field[1]; text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	return lines
}

// compareError looks for the text or pattern in a record's head, or else for the whole message after its separator.
func (r *run) compareError(e *pgerr.Error, sql string) {
	record, got := r.record, normalize(describe(e))
	expected, mend := record.rest(2), record.withHead(2, got)
	matches, _ := regexp.MatchString(expected, got) // what is no pattern can still be found as text
	matches = matches || strings.Contains(got, expected)
	if matches && record.cut < record.end {
		fields := fieldsOf(e, sql, record.expected)
		expected, mend = normalize(strings.Join(record.expected, " ")), record.withExpected(append([]string{got}, fields...))
		rest := " " + strings.Join(fields, " ")
		got = normalize(got + rest)
		matches = expected == got || expected == normalize(e.Message+rest)
	}
	if !matches {
		r.differs(mend, "wrong error (- expected, + got)", separator, "- "+expected, "+ "+got)
	}
}

// fieldsOf returns a line for each part of an error that some expected lines ask for by its label.
func fieldsOf(e *pgerr.Error, sql string, expected []string) (lines []string) {
	var at string
	if e.Position > 0 && e.Position <= len(sql) {
		at, _, _ = strings.Cut(parser.Mask(sql)[e.Position-1:], "\n")
	}
	fields := map[string]string{"AT": at, "DETAIL": e.Detail, "HINT": e.Hint}
	for _, line := range expected {
		label, _, _ := strings.Cut(line, ":")
		if text, known := fields[label]; known {
			lines = append(lines, normalize(label+": "+text))
		}
	}
	return lines
}

func (r *run) compareAnswer(result result) {
	record, letters, mode := r.record, r.record.word(1), r.record.word(2)
	if mode == "" {
		mode = r.sortMode
	}
	var got, expected answer
	if !strings.EqualFold(filepath.Ext(record.script.path), sqliteExtension) {
		got = inRows(result.rows)
		for _, line := range record.expected {
			expected = append(expected, []string{normalize(line)})
		}
	} else if len(letters) == result.width {
		got, expected = inValues(result.rows, letters), answerOf(record.expected, result.width)
	} else {
		r.fail(fmt.Sprintf("wrong number of columns: expected %d, got %d", len(letters), result.width))
		return
	}
	if mode == valueSort {
		got, expected = answerOf(got.lines(), 1), answerOf(expected.lines(), 1)
	}
	isHashed := len(record.expected) == 1 && hashed.MatchString(normalize(record.expected[0]))
	isLong := r.Rewrite && r.hashThreshold > 0 && len(got.lines()) > r.hashThreshold
	inOrder := got
	if mode != noSort {
		inOrder = got.sorted()
	}
	if mode != noSort || !result.ordered {
		got, expected = got.sorted(), expected.sorted()
	}
	lines := got.lines()
	if isHashed {
		lines = []string{inOrder.digest()}
	}
	if !slices.Equal(lines, expected.lines()) {
		mend := record.withExpected(lines)
		// A hash would fix an order that the query leaves open.
		if isLong && (mode != noSort || result.ordered) {
			mend = record.withExpected([]string{inOrder.digest()})
		}
		r.differs(mend, "wrong result (- expected, + got)", append([]string{separator}, diff(expected.lines(), lines)...)...)
	}
	r.compareLabel(answerOf(got.lines(), 1).sorted().digest())
}

// compareLabel holds all the queries with one label to the same values.
func (r *run) compareLabel(digest string) {
	switch label := r.record.word(3); {
	case label == "":
	case r.labels[label] == "":
		r.labels[label] = digest
	case r.labels[label] != digest:
		r.fail(fmt.Sprintf("the result differs from that of the first query with the label %s", label))
	}
}
