// Package codec converts between columns and the two forms in which PostgreSQL exchanges values: text,
// which is also what casts and CSV use, and the protocol's binary form.
//
// A Parser or Printer is chosen once for a column and then called for each value, so that no row switches
// on a type. Neither keeps state, so goroutines may share them.
package codec

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Parser appends one value to the column or, on an error, nothing. It never retains input, which may
// therefore alias a buffer.
type Parser func(column *batch.Builder, input string) error

// Printer appends the value in a row, which is not NULL.
type Printer func(dst []byte, column *batch.Vector, row int) []byte

func fixedParser[T types.Fixed](parse func(string) (T, error)) Parser {
	return func(column *batch.Builder, input string) error {
		value, err := parse(input)
		if err == nil {
			batch.Append(column, value)
		}
		return err
	}
}

func numericParser(t types.Type, parse func(string) (types.Numeric, error)) Parser {
	parse = fitted(t, parse)
	return func(column *batch.Builder, input string) error {
		value, err := parse(input)
		if err == nil {
			column.AppendNumeric(value)
		}
		return err
	}
}

// fitted makes parse apply t's modifier, if it has one.
func fitted[T interface{ Fit(types.Type) (T, error) }](
	t types.Type, parse func(string) (T, error),
) func(string) (T, error) {
	if !t.Limited {
		return parse
	}
	return func(input string) (T, error) {
		value, err := parse(input)
		if err != nil {
			return value, err
		}
		return value.Fit(t)
	}
}

// stringParser serves both forms, which are the same for strings.
func stringParser(t types.Type) Parser {
	return func(column *batch.Builder, input string) error {
		if err := types.CheckText(input); err != nil {
			return err
		}
		value, err := types.FitVarchar(input, t, false)
		if err == nil {
			column.AppendString(value)
		}
		return err
	}
}

func charParser(t types.Type) Parser {
	return appendingParser(func(dst []byte, input string) ([]byte, error) {
		if err := types.CheckText(input); err != nil {
			return nil, err
		}
		return types.AppendBpchar(dst, input, t, false)
	})
}

// appendingParser makes a Parser from a function that appends a stored form of varying width.
func appendingParser(parse func(dst []byte, input string) ([]byte, error)) Parser {
	return func(column *batch.Builder, input string) error {
		buffer, err := parse(column.Buffer(), input)
		if err == nil {
			column.Commit(buffer)
		}
		return err
	}
}

func printStored(dst []byte, column *batch.Vector, row int) []byte {
	return append(dst, column.At(row)...)
}

func fixedPrinter[T types.Fixed](appendValue func([]byte, T) []byte) Printer {
	return func(dst []byte, column *batch.Vector, row int) []byte {
		return appendValue(dst, batch.Fixed[T](column)[row])
	}
}

// refusing is the parser of a kind that has no outside form.
func refusing(k types.Kind) Parser {
	return func(*batch.Builder, string) error { return pgerr.Unsupported("input of type %s", k) }
}
