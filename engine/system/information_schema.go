package system

import (
	_ "embed"
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

//go:embed information_schema.txt
var informationSchemaColumns string

// standardKinds are the kinds of relation that the standard knows. As in PostgreSQL, a materialized view is not one.
var standardKinds = []catalog.Kind{catalog.Table, catalog.Source, catalog.PlainView, catalog.System}

// informationSchema shows a role only what it has some right to, by PostgreSQL's rule for each relation.
func informationSchema() map[string]listing {
	return withEmpty("domain_constraints domains triggers", map[string]listing{
		"applicable_roles":                each(applicableRoleRows, catalog.Role),
		"character_sets":                  characterSetRows,
		"check_constraints":               each(checkConstraintRows, catalog.Table),
		"collations":                      standardCollationRows,
		"column_privileges":               each(columnPrivilegeRows(true), standardKinds...),
		"columns":                         each(columnRows, standardKinds...),
		"constraint_column_usage":         each(constraintColumnRows, catalog.Table),
		"constraint_table_usage":          each(constraintTableRows, catalog.Table),
		"enabled_roles":                   enabledRoleRows,
		"foreign_servers":                 standardServerRows,
		"foreign_tables":                  oneEach(standardForeignTableRow, catalog.Source),
		"information_schema_catalog_name": func(s Subject) []row { return []row{{"catalog_name": s.Database.Name}} },
		"key_column_usage":                each(keyColumnRows, catalog.Table),
		"parameters":                      parameterRows,
		"referential_constraints":         each(referentialRows, catalog.Table),
		"role_column_grants":              each(columnPrivilegeRows(false), standardKinds...),
		"role_routine_grants":             each(routinePrivilegeRows(false), catalog.Function),
		"role_table_grants":               each(tablePrivilegeRows(false), standardKinds...),
		"routine_privileges":              each(routinePrivilegeRows(true), catalog.Function),
		"routines":                        routineRows,
		"schemata":                        oneEach(schemaRow, catalog.Schema),
		"sequences":                       oneEach(standardSequenceRow, catalog.Sequence),
		"table_constraints":               each(tableConstraintRows, catalog.Table),
		"table_privileges":                each(tablePrivilegeRows(true), standardKinds...),
		"tables":                          oneEach(standardTableRow, standardKinds...),
		"view_table_usage":                each(viewTableRows, catalog.PlainView),
		"views":                           oneEach(standardViewRow, catalog.PlainView, catalog.System),
	})
}

func schemaRow(s Subject, o *catalog.Object) row {
	if !s.Actor.Knows(o) {
		return nil
	}
	return row{"catalog_name": s.Database.Name, "schema_name": o.Name, "schema_owner": s.ownerName(o)}
}

// named starts a row with the three parts of an object's name, in the columns that have a prefix.
func (s Subject) named(prefix string, o *catalog.Object) row {
	return row{prefix + "_catalog": s.Database.Name, prefix + "_schema": s.schemaOf(o), prefix + "_name": o.Name}
}

var tableTypes = map[string]string{"r": "BASE TABLE", "f": "FOREIGN", "v": "VIEW"}

func standardTableRow(s Subject, o *catalog.Object) row {
	if !s.Actor.Knows(o) {
		return nil
	}
	return s.named("table", o).with(row{
		"table_type":         choose(s.Catalog.IsTemporary(o), "LOCAL TEMPORARY", tableTypes[Class{Object: o}.kind()]),
		"is_insertable_into": yesOrNo(takesWrites(o)), "is_typed": "NO",
	})
}

func standardViewRow(s Subject, o *catalog.Object) row {
	if !s.Actor.Knows(o) || (Class{Object: o}).kind() != "v" {
		return nil
	}
	r := s.named("table", o).with(row{
		"check_option": "NONE", "is_updatable": "NO", "is_insertable_into": "NO", "is_trigger_updatable": "NO",
		"is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
	})
	if s.Actor.Owns(o) {
		r["view_definition"] = s.queryOf(o)
	}
	return r
}

func viewTableRows(s Subject, view *catalog.Object) (rows []row) {
	for _, use := range view.Uses {
		if o := s.Catalog.Object(use.ID); o != nil && slices.Contains(standardKinds, o.Kind) && s.Actor.Owns(o) {
			rows = append(rows, s.named("view", view).with(s.named("table", o)))
		}
	}
	return rows
}

func characterSetRows(s Subject) []row {
	return []row{{
		"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8",
		"default_collate_catalog": s.Database.Name,
	}}
}

func standardCollationRows(s Subject) (rows []row) {
	for _, r := range collationRows(s) {
		rows = append(rows, row{
			"collation_catalog": s.Database.Name, "collation_schema": PGCatalog, "collation_name": r["collname"],
			"pad_attribute": "NO PAD",
		})
	}
	return rows
}

func takesWrites(o *catalog.Object) bool { return o.Kind == catalog.Table && !o.IsDerived() }

func yesOrNo(truth bool) string { return choose(truth, "YES", "NO") }
