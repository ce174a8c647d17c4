package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// These check text that is to become a piece of a statement. They return it without the comments and space at either
// end, and then it cannot change what is written around it. Their errors have positions in the text as given.

// ExpressionPiece checks that text is one expression.
func ExpressionPiece(text string) (string, error) {
	// The first frame alone would let a clause follow, and the second a list or a query.
	return piece(text, "an expression", frame{"SELECT WHERE ", ""}, frame{"SELECT (", ")"})
}

// TypePiece checks that text is the name of a type.
func TypePiece(text string) (string, error) {
	return piece(text, "a type", frame{"SELECT CAST(NULL AS ", ")"})
}

// QueryPiece checks that text is one query, and drops a semicolon after it.
func QueryPiece(text string) (string, *pg.SelectStmt, error) {
	statements, err := Parse(text)
	if err != nil {
		return "", nil, err
	}
	refusal := pgerr.New(pgerr.SyntaxError, "expected one query")
	switch {
	case len(statements) == 0:
		return "", nil, refusal
	case len(statements) > 1:
		return "", nil, refusal.At(statements[1].Offset)
	}
	query, ok := statements[0].Node.(*pg.SelectStmt)
	if !ok || query.IntoClause != nil {
		return "", nil, refusal.At(statements[0].Offset)
	}
	text, err = piece(statements[0].Text, "a query")
	return text, query, err
}

// frame is what makes a statement of a piece.
type frame struct{ prefix, suffix string }

func piece(text, what string, frames ...frame) (string, error) {
	if err := checkText(text); err != nil {
		return "", err
	}
	tokens, err := scan(text)
	if err != nil {
		return "", err
	}
	if tokens = tokens[:len(tokens)-1]; len(tokens) == 0 {
		return "", pgerr.New(pgerr.SyntaxError, "expected %s", what)
	}
	end := tokens[len(tokens)-1].End
	depth := 0
	for _, t := range tokens {
		if depth += nesting(t.Token); depth < 0 || t.Token == ';' {
			return "", pgerr.New(pgerr.SyntaxError, "syntax error at or near %q", text[t.Start:t.End]).At(t.Start)
		}
	}
	for _, f := range frames {
		if _, err := parseScript(f.prefix + text[:end] + f.suffix); err != nil {
			failure := *err
			if failure.Position -= len(f.prefix); failure.Position > int(end) {
				return "", pgerr.New(pgerr.SyntaxError, "syntax error at end of input").At(end)
			}
			failure.Position = max(failure.Position, 0)
			return "", &failure
		}
	}
	return text[tokens[0].Start:end], nil
}
