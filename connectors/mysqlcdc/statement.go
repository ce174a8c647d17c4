package mysqlcdc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/pingcap/tidb/pkg/parser/charset"
	tidb "github.com/pingcap/tidb/pkg/parser/mysql"
)

// statement is one from the log. Its tokens are those that have yet to be read.
type statement struct {
	tokens
	whole tokens
	// database and mode are those of its session.
	database string
	mode     tidb.SQLMode
	failed   bool
}

func newStatement(e *replication.QueryEvent) statement {
	s, sql := statement{database: string(e.Schema), failed: e.ErrorCode != 0}, string(e.Query)
	var decode func(string) string
	if s.mode, decode = sessionOf(e.StatusVars); decode != nil {
		sql = decode(sql)
	}
	if s.tokens = scan(sql, s.mode); s.skip("SET", "STATEMENT") {
		s.skipThrough("FOR")
	}
	s.whole = s.tokens
	return s
}

// sessionOf finds the sql_mode and the client's character set, which come early among a query's status variables.
func sessionOf(variables []byte) (mode tidb.SQLMode, decode func(string) string) {
	const flags, sqlMode, autoIncrement, charsets, catalog = 0, 1, 3, 4, 6
	for len(variables) > 2 {
		code, value, size := variables[0], variables[1:], 4
		switch {
		case code == flags || code == autoIncrement:
		case code == sqlMode && len(value) >= 8:
			// The two servers differ in the other bits.
			const read = tidb.ModeRealAsFloat | tidb.ModeANSIQuotes | tidb.ModeNoBackslashEscapes |
				tidb.ModeStrictTransTables | tidb.ModeStrictAllTables
			mode, size = tidb.SQLMode(binary.LittleEndian.Uint64(value))&read, 8
		case code == catalog:
			size = 1 + int(value[0])
		case code == charsets:
			if collation, err := charset.GetCollationByID(int(binary.LittleEndian.Uint16(value))); err == nil {
				decode = decoderOf(charsetOf(collation.CharsetName))
			}
			return mode, decode
		default:
			return mode, nil
		}
		variables = value[min(size, len(value)):]
	}
	return mode, nil
}

// effect is what a statement does to a captured table, which is at most one of these.
type effect struct {
	stop    string
	empties bool
	defines *definition
}

// stopIf quotes the statement after the reason.
func (s *statement) stopIf(concerned bool, reason string) effect {
	if !concerned {
		return effect{}
	}
	return effect{stop: fmt.Sprintf("%s: %.200s", reason, strings.TrimSpace(s.whole.String()))}
}

func (s statement) effectOn(t *table) effect {
	switch {
	case s.skip("TRUNCATE"):
		s.skip("TABLE")
		return effect{empties: s.skipName(t)}
	case s.skip("DROP", "TABLE"), s.skip("DROP", "TABLES"):
		return s.stopIf(s.names(t), "the upstream table was dropped")
	case s.skip("RENAME", "TABLE"), s.skip("RENAME", "TABLES"):
		return s.stopIf(s.names(t), "the upstream table was renamed, or swapped for another")
	case s.skip("DROP", "DATABASE"), s.skip("DROP", "SCHEMA"),
		s.skip("CREATE", "OR", "REPLACE", "DATABASE"), s.skip("CREATE", "OR", "REPLACE", "SCHEMA"):
		s.skip("IF", "EXISTS")
		return s.stopIf(t.sameName(s.next(), t.database), "the upstream database was dropped")
	case s.skip("DROP", "INDEX"):
		s.skip("IF", "EXISTS")
		isKey := strings.EqualFold(s.next(), "PRIMARY")
		return s.stopIf(isKey && s.skip("ON") && s.skipName(t), otherKey)
	case s.skip("CREATE"):
		s.skip("OR", "REPLACE")
		s.skip("TEMPORARY") // It would hide the table from its session's later statements.
		return s.stopIf(s.skip("TABLE") && !s.startsWith("IF") && s.skipName(t), "the upstream table was replaced")
	case s.skip("ALTER"):
		return s.alter(t)
	case len(s.tokens) == 0, s.startsWithAny("DROP", "RENAME", "GRANT", "REVOKE", "SET", "FLUSH", "ANALYZE", "OPTIMIZE",
		"REPAIR", "INSTALL", "UNINSTALL", "RELEASE"):
		return effect{}
	}
	// Through a view, a trigger or a function, it may write a table that it does not name.
	isNear := t.sameName(s.database, t.database) ||
		slices.ContainsFunc(s.tokens, func(word token) bool { return t.sameName(word.text, t.database) })
	// Its text is left out, since that has the values of rows.
	if isNear {
		return effect{stop: "a write to the upstream database was logged as a statement: binlog_format must be ROW"}
	}
	return effect{}
}

// skipName moves past the name of a table, and reports whether it is this one's.
func (s *statement) skipName(t *table) bool {
	database, name := s.database, s.next()
	if s.skip(".") {
		database, name = name, s.next()
	}
	return t.is(database, name)
}

// names reports whether a table is in the rest of a statement that is a list of them.
func (s statement) names(t *table) bool {
	for len(s.tokens) > 0 {
		if s.skipName(t) {
			return true
		}
	}
	return false
}

const (
	notUnderstood = "a change to the upstream table was not understood"
	unloggedRows  = "the upstream table's rows were changed without being logged"
)

func (s statement) alter(t *table) effect {
	s.skip("ONLINE")
	mayDelete := s.skip("IGNORE")
	if s.skip("ONLINE"); !s.skip("TABLE") {
		return effect{}
	}
	if s.skip("IF", "EXISTS"); !s.skipName(t) {
		// Another table can take this one's rows for a partition.
		s.skipThrough("TABLE")
		return s.stopIf(s.skipName(t), unloggedRows)
	}
	if s.skip("NOWAIT"); s.skip("WAIT") {
		s.next()
	}
	switch {
	case mayDelete:
		return s.stopIf(true, unloggedRows)
	case s.cascades() && t.Options[optionCascades] != "ignore":
		return s.stopIf(true, "a new foreign key can change the upstream table's rows without logging them")
	}
	parsed, err := parseAlter(simplified(s.tokens, s.mode), s.mode)
	if err != nil || s.failed {
		return s.stopIf(true, notUnderstood)
	}
	after, reason := altered(t, parsed.Specs, s.mode)
	if reason != "" {
		return s.stopIf(true, reason)
	}
	return effect{defines: &after}
}
