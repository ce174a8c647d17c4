package bind

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// feeding gives the source of a table its primary key, and the columns by which its records say more than "add this".
func feeding(stmt *parser.CreateSource, source *catalog.Object) error {
	c := source.Connector
	mirrors, retracts := c.Options["mode"] == "snapshot", c.Envelope == "upsert" || c.Envelope == "debezium"
	if stmt.PrimaryKey != nil {
		if err := addPrimaryKey(source, constraint{stmt.PrimaryKey, words(stmt.PrimaryKey.Keys)}); err != nil {
			return at(err, stmt.PrimaryKey.Location)
		}
	}
	isGenerated := func(position int) bool { return source.Columns[position].Generated != nil }
	isStamped := func(c catalog.Column) bool { return c.Generated != nil && catalog.IsProctime(c.Generated) }
	retracts = retracts || c.Captures
	switch {
	case c.Captures && source.Keys == nil && slices.ContainsFunc(source.Columns, isStamped):
		return pgerr.Unsupported("proctime() in a captured table with no key").At(stmt.Name.Location).
			Detailf("A deletion would not find the row that it means.")
	case retracts && source.Keys == nil && !c.Captures:
		return pgerr.New(pgerr.InvalidTableDefinition, "FORMAT %s needs a primary key", strings.ToUpper(c.Envelope)).
			At(stmt.Format.Envelope.Location).Hintf("Name the columns that identify a row in PRIMARY KEY.")
	case retracts && mirrors:
		return pgerr.Unsupported("FORMAT %s for snapshots", strings.ToUpper(c.Envelope)).At(stmt.Format.Envelope.Location).
			Hintf("A snapshot holds rows, not changes. Use FORMAT PLAIN.")
	case retracts && source.Keys != nil && slices.ContainsFunc(source.Keys[0], isGenerated):
		return pgerr.Unsupported("a generated column in the key of such a table").At(stmt.PrimaryKey.Location).
			Hintf("A deletion carries nothing but the key, so there is nothing to compute it from.")
	case stmt.Watermark != nil && (mirrors || retracts || source.Keys != nil):
		return pgerr.Unsupported("a watermark on a table whose rows can be replaced").At(stmt.Watermark.Column.Location).
			Hintf("Leave out the primary key and use FORMAT PLAIN, so that the table is append-only.")
	case retracts:
		signal(source, connectors.IncludeRetracts, types.Bool)
	case mirrors:
		signal(source, connectors.IncludeExport, types.Text)
		signal(source, connectors.IncludeVersion, types.Int8)
		signal(source, connectors.IncludeComplete, types.Bool)
	}
	return nil
}

func signal(source *catalog.Object, name string, kind types.Kind) {
	column := catalog.Column{Column: types.Column{Name: name, Type: kind.Type()}, Include: name, Hidden: true}
	source.Columns = append(source.Columns, column)
}
