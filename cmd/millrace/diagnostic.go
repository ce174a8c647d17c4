package main

import (
	"errors"
	"fmt"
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
	text := fmt.Sprintf("%s: %s (%s)", d.severity, d.cause.Message, d.cause.Code)
	if d.script.name == "" {
		return "millrace: " + text + supplements(d.cause)
	}
	position := d.cause.At(d.statement).Position
	line, column := parser.Locate(d.script.sql, position)
	text = fmt.Sprintf("%s:%d:%d: %s", d.script.name, line, column, text)
	if d.severity == "ERROR" {
		text += quote(d.script.sql, min(position-1, len(d.script.sql)))
	}
	return text + supplements(d.cause)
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
