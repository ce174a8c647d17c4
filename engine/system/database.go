package system

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// PostgreSQL's numbers for what every database has.
const (
	heapMethod        OID = 2
	btreeMethod       OID = 403
	internalLanguage  OID = 12
	sqlLanguage       OID = 14
	defaultCollation  OID = 100
	cCollation        OID = 950
	posixCollation    OID = 951
	defaultTablespace OID = 1663
	utf8Encoding          = 6
)

// locale says that text sorts by code point, and changes case by Unicode.
const locale = "C.UTF-8"

func namespaceRow(s Subject, o *catalog.Object) row {
	return row{"oid": o.ID, "nspname": o.Name, "nspowner": o.Owner, "nspacl": s.aclOf(o)}
}

func databaseRow(s Subject, o *catalog.Object) row {
	return row{
		"oid": o.ID, "datname": o.Name, "datdba": o.Owner, "encoding": utf8Encoding, "datlocprovider": "c",
		"datallowconn": true, "datconnlimit": -1, "dattablespace": defaultTablespace, "datcollate": locale,
		"datctype": locale, "datacl": s.aclOf(o),
	}
}

func storedSettingsRow(_ Subject, o *catalog.Object) row {
	if len(o.Settings) == 0 {
		return nil
	}
	return row{choose(o.Kind == catalog.Role, "setrole", "setdatabase"): o.ID, "setconfig": assignments(o.Settings)}
}

// assignments writes options or settings as name=value, or gives NULL if there are none.
func assignments(values map[string]string) any {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, name+"="+values[name])
	}
	return listOrNull(all)
}

func accessMethodRows(Subject) []row {
	return []row{
		{"oid": heapMethod, "amname": "heap", "amtype": "t"},
		{"oid": btreeMethod, "amname": "btree", "amtype": "i"},
	}
}

// PostgreSQL has no such languages, and gives these numbers to nothing.
const (
	wasmLanguage OID = 9001
	goLanguage   OID = 9002
)

func languageRows(Subject) []row {
	return []row{
		{"oid": internalLanguage, "lanname": "internal", "lanowner": catalog.FirstSuperuser},
		{"oid": sqlLanguage, "lanname": "sql", "lanowner": catalog.FirstSuperuser, "lanpltrusted": true},
		{"oid": wasmLanguage, "lanname": "wasm", "lanowner": catalog.FirstSuperuser, "lanpltrusted": true},
		{"oid": goLanguage, "lanname": "go", "lanowner": catalog.FirstSuperuser},
	}
}

func tablespaceRows(Subject) []row {
	return []row{{"oid": defaultTablespace, "spcname": "pg_default", "spcowner": catalog.FirstSuperuser}}
}

// Collations names the collations, which all sort alike.
var Collations = map[OID]string{defaultCollation: "default", cCollation: "C", posixCollation: "POSIX"}

func collationRows(Subject) (rows []row) {
	for _, oid := range slices.Sorted(maps.Keys(Collations)) {
		r := row{
			"oid": oid, "collname": Collations[oid], "collprovider": "d", "collnamespace": PGCatalogOID,
			"collowner": catalog.FirstSuperuser, "collisdeterministic": true, "collencoding": -1,
		}
		if oid != defaultCollation {
			r.with(row{"collprovider": "c", "collcollate": Collations[oid], "collctype": Collations[oid]})
		}
		rows = append(rows, r)
	}
	return rows
}

// What PostgreSQL does not have is presented as an extension that is built in, which tools know to leave out of a dump.
const (
	extensionName        = "millrace"
	extensionOID     OID = SchemaOID - 1
	extensionVersion     = "1"
	extensionComment     = "the state of sources, views and sinks"
)

// extensionRows serves both pg_extension and pg_available_extensions.
func extensionRows(Subject) []row {
	return []row{{
		"oid": extensionOID, "extname": extensionName, "extowner": catalog.FirstSuperuser, "extnamespace": PGCatalogOID,
		"extversion": extensionVersion, "name": extensionName, "default_version": extensionVersion,
		"installed_version": extensionVersion, "comment": extensionComment,
	}}
}
