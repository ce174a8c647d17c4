package system

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
)

// ownerOID is that of PostgreSQL's first user.
const ownerOID int64 = 10

var pgCatalog = []definition{
	describe("pg_namespace", "oid:int8 nspname nspowner:int8 nspacl:_text", one(namespaceRow), catalog.Schema),
	describe("pg_tables",
		"schemaname tablename tableowner tablespace hasindexes:bool hasrules:bool hastriggers:bool rowsecurity:bool",
		one(tableRow), catalog.Table),
	describe("pg_views", "schemaname viewname viewowner definition", plainViewRows, catalog.PlainView, catalog.System),
	describe("pg_matviews", "schemaname matviewname matviewowner tablespace hasindexes:bool ispopulated:bool definition",
		materializedViewRows, catalog.View),
	describe("pg_indexes", "schemaname tablename indexname tablespace indexdef", indexRows, catalog.Table, catalog.View),
	describe("pg_sequences", `schemaname sequencename sequenceowner data_type start_value:int8 min_value:int8
		max_value:int8 increment_by:int8 cycle:bool cache_size:int8 last_value:int8`, one(sequenceRow), catalog.Sequence),
	pgEnum,
}

func namespaceRow(_ Subject, o *catalog.Object) row {
	return row{"oid": int64(o.ID), "nspname": o.Name, "nspowner": ownerOID}
}

func tableRow(s Subject, o *catalog.Object) row {
	return row{
		"schemaname": s.schemaOf(o), "tablename": o.Name, "tableowner": Owner, "hasindexes": s.hasIndexes(o),
		"hasrules": false, "hastriggers": false, "rowsecurity": false,
	}
}

func (s Subject) hasIndexes(o *catalog.Object) bool {
	return o.KeyName != "" || len(s.Catalog.Indexes(o)) > 0
}

func plainViewRows(s Subject, o *catalog.Object) ([]row, error) {
	query, err := queryOf(o)
	return []row{{"schemaname": s.schemaOf(o), "viewname": o.Name, "viewowner": Owner, "definition": query}}, err
}

func materializedViewRows(s Subject, o *catalog.Object) ([]row, error) {
	query, err := queryOf(o)
	return []row{{
		"schemaname": s.schemaOf(o), "matviewname": o.Name, "matviewowner": Owner, "hasindexes": s.hasIndexes(o),
		"ispopulated": true, "definition": query,
	}}, err
}

// queryOf returns the text of a view's query, or nil for a system relation, which has none.
func queryOf(view *catalog.Object) (any, error) {
	if view.Kind == catalog.System {
		return nil, nil
	}
	query, err := parser.ViewQuery(view.SQL)
	return query + ";", err
}

func indexRows(s Subject, o *catalog.Object) (rows []row, _ error) {
	add := func(name string, indexing catalog.Indexing, layout catalog.Layout) {
		rows = append(rows, row{
			"schemaname": s.schemaOf(o), "tablename": o.Name, "indexname": name,
			"indexdef": s.indexSQL(o, name, indexing, layout),
		})
	}
	if o.KeyName != "" {
		add(o.KeyName, catalog.Indexing{Columns: o.Layout.Key, Unique: true}, o.Layout)
	}
	for _, index := range s.Catalog.Indexes(o) {
		add(index.Name, *index.Indexing, index.Layout)
	}
	return rows, nil
}

func (s Subject) indexSQL(on *catalog.Object, name string, index catalog.Indexing, layout catalog.Layout) string {
	keys := on.NamesOf(index.Columns)
	for i := range keys {
		keys[i] = parser.QuoteIdentifier(keys[i]) + orderWords[layout.Order(i)]
	}
	kind, nulls := "INDEX", ""
	if index.Unique {
		kind = "UNIQUE INDEX"
	}
	if index.NullsEqual {
		nulls = " NULLS NOT DISTINCT"
	}
	return fmt.Sprintf("CREATE %s %s ON %s.%s USING btree (%s)%s", kind, parser.QuoteIdentifier(name),
		parser.QuoteIdentifier(s.schemaOf(on)), parser.QuoteIdentifier(on.Name), strings.Join(keys, ", "), nulls)
}

var orderWords = map[batch.Order]string{
	{NullsFirst: true}: " NULLS FIRST", {Descending: true}: " DESC NULLS LAST",
	{Descending: true, NullsFirst: true}: " DESC",
}

func sequenceRow(s Subject, o *catalog.Object) row {
	options := o.Sequencing
	r := row{
		"schemaname": s.schemaOf(o), "sequencename": o.Name, "sequenceowner": Owner, "data_type": options.Kind.String(),
		"start_value": options.Start, "min_value": options.Min, "max_value": options.Max,
		"increment_by": options.Increment, "cycle": options.Cycle, "cache_size": options.Cache,
	}
	if position := s.Activity.Sequences.Position(o); position.Called {
		r["last_value"] = position.Last
	}
	return r
}
