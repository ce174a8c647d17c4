package mysqlcdc

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	tidb "github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // Despite its name, it is how the parser runs outside TiDB.
)

// parseAlter parses what follows the name in ALTER TABLE.
func parseAlter(clauses string, mode tidb.SQLMode) (*ast.AlterTableStmt, error) {
	p := parser.New()
	p.SetSQLMode(mode)
	parsed, err := p.ParseOneStmt("ALTER TABLE t "+clauses, "", "")
	if err != nil {
		return nil, err
	}
	return parsed.(*ast.AlterTableStmt), nil
}

// opaque is the only label of an enum that stands for a type that the parser cannot read.
const opaque = "not understood"

// simplified rewrites the clauses of ALTER TABLE without what the parser lacks, where that does not matter here.
func simplified(all tokens, mode tidb.SQLMode) string {
	all = slices.Clone(all)
	for i := 1; i < len(all); i++ {
		// Of a collation only the character set counts.
		isCollation := all[i-1].is("COLLATE") || i > 1 && all[i-2].is("COLLATE") && all[i-1].is("=")
		if isCollation && strings.HasPrefix(strings.ToLower(all[i].text), "utf8") {
			all[i].raw = " " + strings.TrimSuffix(charsetOf(all[i].text), "mb3") + "_bin"
		}
	}
	var kept []string
	for _, clause := range all.clauses() {
		if clause.startsWithAny("ALGORITHM", "LOCK", "ALTER") { // The last sets a default, or what is visible or enforced.
			continue
		}
		sql := clause.String()
		// The parser forgets the character set that these words imply.
		if _, err := parseAlter(sql, mode); err != nil || clause.hasAny("NATIONAL", "NCHAR", "NVARCHAR") {
			sql = withoutType(clause)
		}
		kept = append(kept, sql)
	}
	return strings.Join(kept, ", ")
}

// withoutType reduces a clause that defines one column to its name and its place. It leaves any other as it is.
func withoutType(clause tokens) string {
	rest, isChange := clause, clause.startsWith("CHANGE")
	if !rest.skip("ADD") && !rest.skip("MODIFY") && !rest.skip("CHANGE") ||
		rest.hasAny("PRIMARY", "KEY", "COMPRESSED", "VERSIONING", "PARTITION", "PERIOD") {
		return clause.String()
	}
	if rest.startsWithAny("INDEX", "UNIQUE", "FULLTEXT", "SPATIAL", "CHECK", "CONSTRAINT") {
		return "FORCE" // That changes no column either.
	}
	rest.skip("COLUMN")
	rest.skip("IF", "EXISTS")
	rest.skip("IF", "NOT", "EXISTS")
	if rest.next(); isChange {
		rest.next()
	}
	var place tokens
	if n := len(rest); n > 1 && rest[n-2].is("AFTER") {
		place = rest[n-2:]
	} else if n > 0 && rest[n-1].is("FIRST") {
		place = rest[n-1:]
	}
	return clause[:len(clause)-len(rest)].String() + " ENUM('" + opaque + "') " + place.String()
}
