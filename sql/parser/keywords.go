package parser

import (
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Keyword is a word of PostgreSQL's grammar.
type Keyword struct {
	Word string
	Kind pg.KeywordKind
	// BareLabel says that it can name a column of a result without AS.
	BareLabel bool
}

// Keywords returns them all, in order. The caller must not change the list.
var Keywords = sync.OnceValue(func() (all []Keyword) {
	for _, token := range pg.Token_name {
		word := strings.ToLower(strings.TrimSuffix(token, "_P"))
		if tokens, err := scan(word); err == nil && tokens[0].KeywordKind != pg.KeywordKind_NO_KEYWORD {
			all = append(all, Keyword{word, tokens[0].KeywordKind, isBareLabel(word)})
		}
	}
	slices.SortFunc(all, func(a, b Keyword) int { return strings.Compare(a.Word, b.Word) })
	return slices.Compact(all)
})

func isBareLabel(word string) bool {
	statements, err := Parse("SELECT 1 " + word)
	if err != nil {
		return false
	}
	query, _ := statements[0].Node.(*pg.SelectStmt)
	return query.GetTargetList()[0].GetResTarget().GetName() == word
}
