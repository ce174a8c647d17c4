package parser

import (
	"math"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// maxLength is the size of PostgreSQL's largest allocation, less room for what surrounds a fragment.
	maxLength = 1<<30 - 1<<10
	// maxTokens bounds the memory of parsing, which takes some 400 bytes for each token, however short.
	maxTokens = 5_000_000
)

var errTooManyTokens = pgerr.New(pgerr.ProgramLimitExceeded, "SQL text has more than %d tokens", maxTokens).
	Hintf("Send it as several statements, or load rows with COPY.")

func checkSize(sql string) *pgerr.Error {
	switch {
	case len(sql) > maxLength:
		return pgerr.New(pgerr.ProgramLimitExceeded, "SQL text of %d bytes is too long", len(sql))
	case len(sql) > maxTokens && hasMoreTokens(sql, maxTokens):
		return errTooManyTokens
	}
	return nil
}

// hasMoreTokens counts roughly, for PostgreSQL's scanner would allocate what the limit is there to spare.
func hasMoreTokens(sql string, limit int) bool {
	tokens := 0
	for i := 0; i < len(sql) && tokens <= limit; {
		n := lexemeLength(sql[i:])
		switch lexeme := sql[i : i+n]; {
		case isDigit(sql[i]):
			n, tokens = span(sql[i:], func(c byte) bool { return isDigit(c) || c == '.' }), tokens+1
		case blankLength(lexeme) > 0:
			tokens += strings.Count(lexeme, "/*") + strings.Count(lexeme, "--")
		case sql[i] != '\'' || i == 0 || sql[i-1] != '\'': // A doubled quote does not start another string.
			tokens++
		}
		i += n
	}
	return tokens > limit
}

// Divide cuts a script into parts for Parse: only one if it can take that, and otherwise one for each statement.
func Divide(sql string) []Piece {
	if checkSize(sql) == nil || len(sql) > math.MaxInt32 {
		return []Piece{{Text: sql}}
	}
	return Split(sql)
}
