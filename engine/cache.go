package engine

import (
	"slices"

	"github.com/millrace-db/millrace/sql/parser"
)

const (
	maxCachedTexts  = 256
	maxCachedLength = 8 << 10
)

// statementCache spares a session parsing and planning a text that it has sent before. When it is full it
// starts afresh, which costs a busy client one more parse of each of its statements.
type statementCache struct {
	parsed map[string][]parser.Statement
	// prepared has a key for the node of each statement in parsed.
	prepared map[any]*Prepared
}

// Parse splits SQL text into statements.
func (s *Session) Parse(sql string) ([]parser.Statement, error) {
	c := &s.cache
	if statements, ok := c.parsed[sql]; ok {
		return statements, nil
	}
	statements, err := parser.Parse(sql)
	if err != nil || len(sql) > maxCachedLength || slices.ContainsFunc(statements, parser.Statement.MayHoldSecret) {
		return statements, err
	}
	if c.parsed == nil || len(c.parsed) == maxCachedTexts {
		c.parsed, c.prepared = map[string][]parser.Statement{}, map[any]*Prepared{}
	}
	c.parsed[sql] = statements
	for _, stmt := range statements {
		c.prepared[stmt.Node] = nil
	}
	return statements, nil
}

func (c *statementCache) remember(p *Prepared) {
	if _, cached := c.prepared[p.statement.Node]; cached {
		c.prepared[p.statement.Node] = p
	}
}
