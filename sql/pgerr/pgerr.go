// Package pgerr is the error a user sees: a SQLSTATE, a message and, where they help, a position, a
// detail and a hint. Set the code where the error is made; any other error is reported as internal.
package pgerr

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Error is a failure or notice in PostgreSQL's terms. The methods that add a field return a copy, so
// an Error can be a package-level value.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Where says what was being done, such as the line of a COPY.
	Where string
	// Position is one more than a byte offset into the SQL text, or 0 if there is none.
	Position int
	// Violated, if set, names the rule that a row breaks, for programs that would otherwise parse the message.
	Violated *Constraint `json:",omitempty"`
}

// Constraint is a rule of a table. NOT NULL has a Column and no Name.
type Constraint struct {
	// Schema is an identifier in the catalog.
	Schema              uint64
	Table, Column, Name string
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported reports that a feature, named in the singular, is not built.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, format+" is not supported", args...)
}

func (e *Error) Error() string { return e.Message }

// At points the error at a byte offset, unless the offset is negative or the error has a position.
func (e Error) At(offset int32) *Error {
	if e.Position == 0 && offset >= 0 {
		e.Position = int(offset) + 1
	}
	return &e
}

// CharacterIn returns the position as clients count it, in characters of the text from 1, or 0 if there is none.
func (e *Error) CharacterIn(text string) int {
	if e.Position == 0 || text == "" {
		return 0
	}
	return utf8.RuneCountInString(text[:min(e.Position-1, len(text))]) + 1
}

// Hintf adds advice on what to do.
func (e Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return &e
}

// Detailf adds facts that do not fit the message.
func (e Error) Detailf(format string, args ...any) *Error {
	e.Detail = fmt.Sprintf(format, args...)
	return &e
}

// Wheref adds what was being done.
func (e Error) Wheref(format string, args ...any) *Error {
	e.Where = fmt.Sprintf(format, args...)
	return &e
}

// Violating adds the rule that is broken.
func (e Error) Violating(c Constraint) *Error {
	e.Violated = &c
	return &e
}

// From returns a non-nil err as an Error.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) {
		return New(QueryCanceled, "canceling statement due to user request")
	}
	return New(InternalError, "%v", err)
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
