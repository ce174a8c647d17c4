// Package parser turns SQL text into statements. PostgreSQL's own grammar reads all that PostgreSQL has.
// The streaming statements are read here, from PostgreSQL's tokens, and their queries, expressions and
// column definitions are handed back to it.
//
// Every error is a *pgerr.Error, and rejects the whole text. All functions are safe for concurrent use.
package parser

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Parse returns the statements of a script, leaving out empty ones.
func Parse(sql string) ([]Statement, error) {
	statements, err := parseScript(sql)
	if err != nil {
		return nil, maskError(err, sql)
	}
	return statements, nil
}

// ParseRelation reads the name of a relation from a value, as a cast to regclass does. Nothing in it has a location.
func ParseRelation(text string) (*pg.RangeVar, error) {
	invalid := pgerr.New(pgerr.InvalidName, "invalid name syntax")
	if len(text) > maxDepth {
		return nil, invalid
	}
	if tokens, err := scan(text); err == nil {
		c := &cursor{sql: text, tokens: tokens}
		if name := c.relation(); c.err == nil && c.atEnd() {
			name.Location = -1
			return name, nil
		}
	}
	return nil, invalid
}

// SpellRelation is the reverse of ParseRelation.
func SpellRelation(name *pg.RangeVar) string {
	var parts []string
	for _, part := range []string{name.Catalogname, name.Schemaname, name.Relname} {
		if part != "" {
			parts = append(parts, QuoteIdentifier(part))
		}
	}
	return strings.Join(parts, ".")
}

func parseScript(sql string) ([]Statement, *pgerr.Error) {
	if err := checkText(sql); err != nil {
		return nil, err
	}
	if len(sql) <= maxDepth && !mayBeStreaming(sql) {
		return parseOrdinary(sql)
	}
	tokens, err := scan(sql)
	if err != nil {
		return nil, err
	}
	if err := checkDepth(tokens); err != nil {
		return nil, err
	}
	marks, err := findJoinMarks(sql, tokens)
	if err != nil {
		return nil, err
	}
	streaming, rest, err := parseStreaming(marks.hide(sql, tokens))
	// The rest stops short of any error above, so an error in it is the earlier of the two.
	ordinary, earlier := parseOrdinary(rest)
	if err := cmp.Or(earlier, err); err != nil {
		return nil, err
	}
	statements := append(ordinary, streaming...)
	slices.SortFunc(statements, func(a, b Statement) int { return cmp.Compare(a.Offset, b.Offset) })
	return statements, marks.restore(sql, statements)
}

func checkText(sql string) *pgerr.Error {
	if err := checkSize(sql); err != nil {
		return err
	}
	if err := types.CheckText(sql); err != nil {
		return pgerr.From(err)
	}
	return nil
}

// parseStreaming reads the statements that are this package's own. It also returns the text with those
// blanked out, which lets one call to PostgreSQL read all the others with no location to adjust.
// After an error, that text ends before the statement at fault.
func parseStreaming(sql string, tokens []*pg.ScanToken) (statements []Statement, rest string, _ *pgerr.Error) {
	var blanked strings.Builder
	for len(tokens) > 0 {
		c := &cursor{sql: sql, tokens: tokens[:statementLength(tokens)]}
		tokens = tokens[len(c.tokens):]
		start := c.location()
		node := c.statement()
		if c.err != nil {
			return nil, blanked.String() + sql[blanked.Len():start], c.err
		}
		if node != nil {
			text := sql[start:c.tokens[c.last()-1].End]
			statements = append(statements, Statement{Text: text, Offset: start, Node: node})
			blanked.WriteString(sql[blanked.Len():start])
			blanked.WriteString(strings.Repeat(" ", len(text)))
		}
	}
	return statements, blanked.String() + sql[blanked.Len():], nil
}

// statementLength counts the tokens of the first statement, with the semicolon or end of input after it.
func statementLength(tokens []*pg.ScanToken) int {
	depth := 0
	for i, t := range tokens {
		if depth += nesting(t.Token); t.Token == ';' && depth <= 0 {
			return i + 1
		}
	}
	return len(tokens)
}

func parseOrdinary(sql string) ([]Statement, *pgerr.Error) {
	tree, err := postgresParse(sql)
	if err != nil {
		return nil, translate(err, sql)
	}
	statements := make([]Statement, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		text := sql[raw.StmtLocation:]
		if raw.StmtLen > 0 {
			text = text[:raw.StmtLen]
		}
		skipped := blankLength(text)
		statements[i] = Statement{
			Text:   strings.TrimRight(text[skipped:], whitespace),
			Offset: raw.StmtLocation + int32(skipped),
			Node:   unwrap(raw.Stmt),
		}
	}
	return statements, nil
}

// unwrap returns the statement in a node.
func unwrap(node *pg.Node) any {
	if definition := node.GetCreateStmt(); definition != nil {
		return &CreateTable{Definition: definition}
	}
	m := node.ProtoReflect()
	return m.Get(m.WhichOneof(m.Descriptor().Oneofs().Get(0))).Message().Interface()
}

// scan returns the tokens other than comments, and then one for the end of input.
func scan(sql string) ([]*pg.ScanToken, *pgerr.Error) {
	result, err := postgresScan(sql)
	if err != nil {
		return nil, translate(err, sql)
	}
	tokens := slices.DeleteFunc(result.Tokens, func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
	})
	return append(tokens, &pg.ScanToken{Token: endOfInput, Start: int32(len(sql)), End: int32(len(sql))}), nil
}

// translate restores what the library drops from PostgreSQL's errors: the SQLSTATE and the byte position.
func translate(err error, sql string) *pgerr.Error {
	failure, ok := errors.AsType[*postgresError](err)
	// The tree can exceed protobuf's recursion limit, and the text the grammar's own stack.
	if !ok || strings.HasPrefix(failure.Message, "memory exhausted") {
		return errTooDeep
	}
	code := pgerr.SyntaxError
	switch message := failure.Message; {
	case strings.Contains(message, " at or near "):
	case strings.HasPrefix(message, "invalid byte sequence"):
		code = pgerr.CharacterNotInRepertoire
	case strings.HasSuffix(message, " implemented"), strings.HasSuffix(message, " no longer supported"):
		code = pgerr.FeatureNotSupported
	}
	return pgerr.New(code, "%s", failure.Message).At(byteOffset(sql, failure.Cursorpos-1))
}

// byteOffset returns where a character, counted from 0, begins. It returns −1 for a negative count.
func byteOffset(sql string, characters int) int32 {
	if characters < 0 {
		return -1
	}
	for offset := range sql {
		if characters--; characters < 0 {
			return int32(offset)
		}
	}
	return int32(len(sql))
}
