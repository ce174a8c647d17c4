package project

import (
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Statement is a statement of a file. Its locations, and those in errors about it, count from its own start.
type Statement struct {
	parser.Statement
	File *File
	// Err says why the statement cannot be run. It may then have no Node.
	Err *pgerr.Error
	// Implied is set if the statement is not written in the file, but stands for how the file is run.
	Implied bool

	// start is where the statement is in its file.
	start int32
	references
}

// InFile returns an error about the statement with its position in the file.
func (s *Statement) InFile(err error) *pgerr.Error {
	moved := *pgerr.From(err)
	if s.Implied {
		moved.Position = 0
	}
	moved.Position = int(s.start) + max(moved.Position, 1)
	return &moved
}

// statements parses the part of a file between two offsets.
func (f *File) statements(from, to int) (statements []*Statement) {
	if f.err != nil {
		return []*Statement{f.fault(0, f.err)}
	}
	for _, piece := range parser.Split(f.SQL[from:to]) {
		// An error at the end of input is to point after the last word, and not at some later line.
		text, start := strings.TrimRight(piece.Text, " \t\r\n"), int32(from)+piece.Offset
		parsed, err := parser.Parse(text)
		if err != nil {
			broken := f.fault(int(start), firstLine(pgerr.From(err)))
			broken.references = guessReferences(text)
			statements = append(statements, broken)
		}
		for _, stmt := range parsed {
			statements = append(statements, &Statement{Statement: stmt, File: f, start: start, references: referencesOf(stmt)})
		}
	}
	return statements
}

// firstLine cuts short a message that quotes all the rest of the file, as one about an open string or comment does.
func firstLine(err *pgerr.Error) *pgerr.Error {
	cut := *err
	if i := strings.IndexAny(cut.Message, "\r\n"); i >= 0 {
		cut.Message = cut.Message[:i] + `..."`
	}
	return &cut
}

// fault returns a statement that is nothing but an error at an offset.
func (f *File) fault(offset int, err *pgerr.Error) *Statement {
	return &Statement{File: f, Err: err, start: int32(offset)}
}

// implied returns a statement that is to be blamed on an offset.
func (f *File) implied(offset int, sql string) *Statement {
	parsed, err := parser.Parse(sql)
	if err != nil {
		panic(err)
	}
	return &Statement{Statement: parsed[0], File: f, Implied: true, start: int32(offset)}
}
