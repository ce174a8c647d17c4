package parser

import pg "github.com/pganalyze/pg_query_go/v6"

// LabelsIn counts the quoted strings of an ALTER TYPE that has been parsed, and reports whether it has RENAME VALUE.
// Its tree does not tell a clause that is absent from one that names the empty label.
func LabelsIn(text string) (labels int, renames bool) {
	scanned, _ := scan(text)
	for _, token := range scanned {
		switch token.Token {
		case pg.Token_SCONST, pg.Token_USCONST:
			labels++
		case pg.Token_UESCAPE:
			labels--
		case pg.Token_TO:
			renames = labels > 0
		}
	}
	return labels, renames
}
