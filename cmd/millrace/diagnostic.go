package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// quoteWidth is how many characters of a line are shown on each side of a position.
const quoteWidth = 100

// diagnostic is an error or notice from a script, which it prints in the form that editors can follow.
type diagnostic struct {
	severity string
	cause    *pgerr.Error
	script   script
	// statement is the offset to blame if the cause has no position of its own.
	statement int32
}

func (d *diagnostic) Error() string {
	position := d.cause.At(d.statement).Position
	line, column, node := d.script.origin.Locate(d.script.sql, position)
	text := fmt.Sprintf("%s: %s%s (%s)", d.severity, node, d.cause.Message, d.cause.Code)
	if d.script.name == "" {
		return "millrace: " + text + supplements(d.cause)
	}
	text = fmt.Sprintf("%s:%d:%d: %s", d.script.name, line, column, text)
	if d.severity == "ERROR" {
		text += quote(parser.Mask(d.script.sql), min(position-1, len(d.script.sql)))
	}
	return text + supplements(d.cause)
}

var variableReference = regexp.MustCompile(`^:['"]?(\w+)`)

// blameVariable adds a hint to a syntax error that is at a variable, which must then be unset.
func (s script) blameVariable(e *pgerr.Error) *pgerr.Error {
	if e.Code != pgerr.SyntaxError || e.Position < 1 || e.Position > len(s.sql) {
		return e
	}
	if match := variableReference.FindStringSubmatch(s.sql[e.Position-1:]); match != nil {
		return e.Hintf("The variable %s is not set. Give it a value with --var %[1]s=VALUE.", match[1])
	}
	return e
}

// quote returns the line around a byte offset and, under that, a caret.
func quote(sql string, offset int) string {
	rest, _, _ := strings.Cut(sql[offset:], "\n")
	before := []rune(sql[strings.LastIndexByte(sql[:offset], '\n')+1 : offset])
	after := []rune(strings.TrimSuffix(rest, "\r"))
	if len(before) > quoteWidth {
		before = append([]rune("..."), before[len(before)-quoteWidth:]...)
	}
	if len(after) > quoteWidth {
		after = append(after[:quoteWidth], []rune("...")...)
	}
	indent := display(string(before)).width
	return fmt.Sprintf("\n    %s\n    %*s^", display(string(before)+string(after)).text, indent, "")
}

// explain returns an error that no script caused, with its detail and hint if it has them.
func explain(err error) string {
	if cause, ok := errors.AsType[*pgerr.Error](err); ok {
		return err.Error() + supplements(cause)
	}
	return err.Error()
}

func supplements(e *pgerr.Error) string {
	var lines strings.Builder
	for _, field := range [][2]string{{"DETAIL", e.Detail}, {"HINT", e.Hint}, {"CONTEXT", e.Where}} {
		if label, text := field[0], field[1]; text != "" {
			fmt.Fprintf(&lines, "\n%s: %s", label, text)
		}
	}
	return lines.String()
}
