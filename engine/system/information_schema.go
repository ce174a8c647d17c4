package system

import "github.com/millrace-db/millrace/catalog"

// standardKinds are the kinds of relation that the standard knows. As in PostgreSQL, a materialized view is not one.
var standardKinds = []catalog.Kind{catalog.Table, catalog.Source, catalog.PlainView, catalog.System}

var informationSchema = []definition{
	describe("schemata", `catalog_name schema_name schema_owner default_character_set_catalog
		default_character_set_schema default_character_set_name sql_path`, one(schemaRow), catalog.Schema),
	describe("tables", `table_catalog table_schema table_name table_type self_referencing_column_name
		reference_generation user_defined_type_catalog user_defined_type_schema user_defined_type_name
		is_insertable_into is_typed commit_action`, standardTableRows, standardKinds...),
	describe("views", `table_catalog table_schema table_name view_definition check_option is_updatable
		is_insertable_into is_trigger_updatable is_trigger_deletable is_trigger_insertable_into`,
		standardViewRows, catalog.PlainView, catalog.System),
	standardColumns,
}

func schemaRow(s Subject, o *catalog.Object) row {
	return row{"catalog_name": s.Database.Name, "schema_name": o.Name, "schema_owner": Owner}
}

// naming adds to a row the three parts of a relation's name.
func (s Subject) naming(o *catalog.Object, r row) row {
	r["table_catalog"], r["table_schema"], r["table_name"] = s.Database.Name, s.schemaOf(o), o.Name
	return r
}

var tableTypes = map[catalog.Kind]string{
	catalog.Table: "BASE TABLE", catalog.Source: "FOREIGN", catalog.PlainView: "VIEW", catalog.System: "VIEW",
}

func standardTableRows(s Subject, o *catalog.Object) ([]row, error) {
	if o.Feeds != 0 {
		return nil, nil
	}
	r := row{"table_type": tableTypes[o.Kind], "is_insertable_into": yesOrNo(takesWrites(o)), "is_typed": "NO"}
	if s.Catalog.IsTemporary(o) {
		r["table_type"] = "LOCAL TEMPORARY"
	}
	return []row{s.naming(o, r)}, nil
}

func standardViewRows(s Subject, o *catalog.Object) ([]row, error) {
	query, err := queryOf(o)
	return []row{s.naming(o, row{
		"view_definition": query, "check_option": "NONE", "is_updatable": "NO", "is_insertable_into": "NO",
		"is_trigger_updatable": "NO", "is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
	})}, err
}

func takesWrites(o *catalog.Object) bool { return o.Kind == catalog.Table && !o.IsDerived() }

func yesOrNo(truth bool) string {
	if truth {
		return "YES"
	}
	return "NO"
}
