package system

import (
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
)

var relationKinds = map[catalog.Kind]string{
	catalog.Table: "r", catalog.Source: "f", catalog.View: "m", catalog.PlainView: "v", catalog.Index: "i",
	catalog.Sequence: "S", catalog.System: "v",
}

// kind returns the class's relkind.
func (c Class) kind() string {
	switch {
	case c.PrimaryKey:
		return "i"
	case c.Object.Kind == catalog.System && registered().definitions[c.Object.ID].isTable:
		return "r"
	}
	return relationKinds[c.Object.Kind]
}

func (s Subject) classes() (all []Class) {
	for _, o := range s.objects(classKinds...) {
		if o.Feeds == 0 {
			all = append(all, Class{Object: o})
		}
		if o.Kind == catalog.Table && o.KeyName != "" {
			all = append(all, Class{o, true})
		}
	}
	return all
}

// columnsOf returns the columns that pg_attribute lists. Those of an index are its keys.
func (s Subject) columnsOf(c Class) (columns []catalog.Column) {
	switch o := c.Object; {
	case c.kind() == "i":
		x := s.indexOf(c)
		for _, position := range x.Columns {
			columns = append(columns, catalog.Column{Column: x.on.Columns[position].Column})
		}
		return columns
	case o.Kind == catalog.Sequence:
		for _, column := range OfSequence(o).Columns {
			columns = append(columns, catalog.Column{Column: column.Column, NotNull: true})
		}
		return columns
	}
	return c.Object.Columns[:len(c.Object.Visible())]
}

func classRows(s Subject) (rows []row) {
	for _, c := range s.classes() {
		o, kind := c.Object, c.kind()
		r := row{
			"oid": c.OID(), "relname": c.Name(), "relnamespace": o.Parent, "relowner": s.ownerOf(o), "relkind": kind,
			"relpersistence": choose(s.Catalog.IsTemporary(o), "t", "p"), "relnatts": len(s.columnsOf(c)),
			"reltuples": float32(-1), "relispopulated": true, "relreplident": "n",
		}
		switch kind {
		case "i":
			r["relam"] = btreeMethod
		case "r", "m":
			r["relam"], r["relreplident"], r["relhasindex"] = heapMethod, "d", s.hasIndexes(o)
		}
		if kind != "i" {
			r["relchecks"], r["relhasrules"], r["relacl"] = len(o.Checks), hasRule(o), s.aclOf(o)
			// psql looks for foreign keys only where there are triggers, which is what PostgreSQL makes of them.
			r["relhastriggers"] = s.hasReferences(o)
		}
		if hasRowType(c) {
			r["reltype"] = RowTypeOID(o)
		}
		rows = append(rows, r)
	}
	return rows
}

func hasRule(o *catalog.Object) bool { return o.Kind == catalog.View || o.Kind == catalog.PlainView }

func (s Subject) hasIndexes(o *catalog.Object) bool { return len(s.indexesOf(o)) > 0 }

func (s Subject) hasReferences(o *catalog.Object) bool {
	return len(o.ForeignKeys)+len(s.Catalog.ReferencesTo(o)) > 0
}

var identityLetters = map[catalog.Identity]string{catalog.Always: "a", catalog.ByDefault: "d"}

func attributeRows(s Subject) (rows []row) {
	for _, c := range s.classes() {
		// As in PostgreSQL, no column of a view is declared NOT NULL.
		declares := !hasRule(c.Object)
		for position, column := range s.columnsOf(c) {
			kind := column.Type.Kind
			form := storageOf(kind)
			rows = append(rows, row{
				"attrelid": c.OID(), "attname": column.Name, "atttypid": kind.OID(), "attstattarget": -1,
				"attlen": form.length, "attnum": AttributeNumber(position), "attndims": choose(kind.IsArray(), 1, 0),
				"attcacheoff": -1, "atttypmod": column.Type.Typmod(), "attbyval": form.byValue(), "attalign": form.align,
				"attstorage": form.storage, "attnotnull": declares && column.NotNull, "atthasdef": formulaOf(column) != nil,
				"attidentity": identityLetters[column.Identity], "attgenerated": choose(column.Generated != nil, "s", ""),
				"attislocal": true, "attcollation": collationOf(kind),
			})
		}
	}
	return rows
}

// formulaOf returns a column's default or generation expression, or nil. An identity's is not shown.
func formulaOf(c catalog.Column) *expr.Expr {
	switch {
	case c.Generated != nil:
		return c.Generated
	case c.Default == nil || c.Identity != "" || c.Default.IsNullConstant():
		return nil
	}
	return c.Default
}

// A pg_node_tree holds no tree, only what pg_get_expr needs to find the expression.
const (
	defaultNode = "{DEFAULT :relation %d :position %d}"
	checkNode   = "{CHECK :relation %d :place %d}"
	queryNode   = "{QUERY :object %d}"
)

func defaultRows(_ Subject, o *catalog.Object) (rows []row) {
	for position, c := range o.Columns {
		if !c.Hidden && formulaOf(c) != nil {
			rows = append(rows, row{
				"oid": DefaultOID(o, position), "adrelid": o.ID, "adnum": AttributeNumber(position),
				"adbin": fmt.Sprintf(defaultNode, o.ID, position),
			})
		}
	}
	return rows
}

func ruleRow(_ Subject, o *catalog.Object) row {
	return row{
		"oid": RuleOID(o), "rulename": "_RETURN", "ev_class": o.ID, "ev_type": "1", "ev_enabled": "O", "is_instead": true,
		"ev_qual": "<>", "ev_action": fmt.Sprintf(queryNode, o.ID),
	}
}

func tablesRow(s Subject, o *catalog.Object) row {
	if (Class{Object: o}).kind() != "r" {
		return nil
	}
	return row{
		"schemaname": s.schemaOf(o), "tablename": o.Name, "tableowner": s.ownerName(o), "hasindexes": s.hasIndexes(o),
		"hasrules": false, "hastriggers": s.hasReferences(o), "rowsecurity": false,
	}
}

func viewsRow(s Subject, o *catalog.Object) row {
	if (Class{Object: o}).kind() != "v" {
		return nil
	}
	return row{"schemaname": s.schemaOf(o), "viewname": o.Name, "viewowner": s.ownerName(o), "definition": s.queryOf(o)}
}

func materializedViewsRow(s Subject, o *catalog.Object) row {
	return row{
		"schemaname": s.schemaOf(o), "matviewname": o.Name, "matviewowner": s.ownerName(o), "hasindexes": s.hasIndexes(o),
		"ispopulated": true, "definition": s.queryOf(o),
	}
}

func (s Subject) queryOf(view *catalog.Object) lazy {
	return func() (any, error) { return s.ViewDefinition(OIDOf(view), false) }
}
