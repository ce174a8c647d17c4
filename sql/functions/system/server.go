package system

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// encodings are PostgreSQL's first, in the order of their numbers.
var encodings = []string{
	"SQL_ASCII", "EUC_JP", "EUC_CN", "EUC_KR", "EUC_TW", "EUC_JIS_2004", "UTF8", "MULE_INTERNAL", "LATIN1",
}

var serverFuncs = []kernel.Func{
	describing("pg_encoding_to_char", "The name of an encoding, such as `pg_database.encoding`.",
		"pg_encoding_to_char(6)", "UTF8", giving(types.NameKind, kernel.Total1(func(number int32) string {
			if number < 0 || int(number) >= len(encodings) {
				return ""
			}
			return encodings[number]
		}))),
	describing("pg_char_to_encoding", "The number of an encoding, or −1.", "pg_char_to_encoding('utf8')", "6",
		kernel.Total1(func(name string) int32 { return int32(slices.Index(encodings, strings.ToUpper(name))) }).
			Taking(types.NameKind)),
	describing("getdatabaseencoding", "The encoding of all text.", "getdatabaseencoding()", "UTF8",
		giving(types.NameKind, kernel.Nullary(func() (string, error) { return "UTF8", nil }))),
	describing("pg_is_in_recovery", "False, since no server is a standby.", "pg_is_in_recovery()", "f",
		kernel.Nullary(func() (bool, error) { return false, nil })),
	describing("pg_tablespace_location", "Empty, since the only tablespace is the data folder.",
		"length(pg_tablespace_location(1663))", "0", kernel.Total1(func(types.OID) string { return "" })),
}
