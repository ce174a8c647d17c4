package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// PostgreSQL's parser walks its tree by recursion in C, where running out of stack ends the process. So
// the depth of the tree is bounded from the tokens, before there is one. An operator counts 1 and a pair
// of brackets 2. That is never more than their bytes, so a text of up to maxDepth bytes needs no check.
const (
	maxDepth     = 2000
	bracketDepth = 2
)

var errTooDeep = pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
	Hintf("A statement can nest or chain about %d operators, joins and set operations.", maxDepth)

// level measures what is between a pair of brackets, or between CASE and END. It is a list of items
// that lie side by side in the tree: those parted by commas, AND, OR or the words of a CASE.
type level struct {
	isCase bool
	// links counts joins and set operations. Each deepens the tree, whatever parts it from the next.
	links int
	// deepest is the depth of the deepest finished item.
	deepest int
	// operators counts those of the current item, and inner is the depth of its deepest brackets.
	operators, inner int
	// inBetween says that the next AND belongs to a BETWEEN, and so does not end the item.
	inBetween bool
}

func (l *level) depth() int { return l.links + max(l.deepest, l.operators+l.inner) }

func (l *level) endItem() {
	l.deepest = max(l.deepest, l.operators+l.inner)
	l.operators, l.inner, l.inBetween = 0, 0, false
}

// gauge is the stack of open levels.
type gauge []level

func checkDepth(tokens []*pg.ScanToken) *pgerr.Error {
	g := gauge{{}}
	previous := endOfInput
	for _, t := range tokens {
		// After a dot or AS, a keyword may be only a name, and must not be taken to end an item.
		isName := t.KeywordKind != pg.KeywordKind_NO_KEYWORD &&
			(previous == '.' || previous == pg.Token_AS && t.Token != pg.Token_CASE)
		if previous = t.Token; isName {
			previous = pg.Token_IDENT
			continue
		}
		if g.add(t); g.top().depth()+bracketDepth*(len(g)-1) > maxDepth {
			return errTooDeep.At(t.Start)
		}
	}
	return nil
}

func (g *gauge) add(t *pg.ScanToken) {
	switch t.Token {
	case '(', '[', pg.Token_CASE:
		*g = append(*g, level{isCase: t.Token == pg.Token_CASE})
	case ')', ']':
		g.closeCases()
		g.close()
	case pg.Token_END_P:
		if g.top().isCase {
			g.close()
		}
	case ';':
		if g.closeCases(); len(*g) == 1 {
			*g.top() = level{}
		}
	case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		g.closeCases()
		g.top().links++
		g.top().endItem()
	case ',':
		g.closeCases()
		g.top().endItem()
	case pg.Token_OR, pg.Token_WHEN, pg.Token_THEN, pg.Token_ELSE:
		g.top().endItem()
	case pg.Token_AND:
		if !g.top().inBetween {
			g.top().endItem()
		}
		g.top().inBetween = false
	case pg.Token_BETWEEN:
		g.top().inBetween = true
		g.top().operators++
	default:
		if mayBeOperator(t) {
			g.top().operators++
		}
	}
}

func (g gauge) top() *level { return &g[len(g)-1] }

func (g *gauge) close() {
	if len(*g) > 1 {
		depth := g.top().depth() + bracketDepth
		*g = (*g)[:len(*g)-1]
		g.top().inner = max(g.top().inner, depth)
	}
}

// closeCases is called at a token that no CASE holds directly. One still open was a label: SELECT 1 case.
func (g *gauge) closeCases() {
	for g.top().isCase {
		g.close()
	}
}

// mayBeOperator errs towards yes: it rules out only what is known to be a name or a constant.
func mayBeOperator(t *pg.ScanToken) bool {
	switch t.Token {
	case pg.Token_AT, pg.Token_OPERATOR:
		return true
	case pg.Token_IDENT, pg.Token_UIDENT, '.', pg.Token_PARAM, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST,
		pg.Token_NULL_P, pg.Token_TRUE_P, pg.Token_FALSE_P, endOfInput:
		return false
	}
	return !isColumnName(t)
}
