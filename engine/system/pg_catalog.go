package system

import (
	_ "embed"
	"strings"

	"github.com/millrace-db/millrace/catalog"
)

//go:embed pg_catalog.txt
var pgCatalogColumns string

// privateRelations are for a superuser alone.
var privateRelations = []string{"pg_authid", "pg_shadow"}

// lacking names the relations that describe what Millrace does not have.
const lacking = `pg_amop pg_amproc pg_conversion pg_event_trigger pg_inherits pg_largeobject pg_largeobject_metadata
	pg_opclass pg_opfamily pg_parameter_acl pg_partitioned_table pg_policies pg_policy pg_prepared_xacts pg_publication
	pg_publication_namespace pg_publication_rel pg_publication_tables pg_range pg_replication_origin pg_replication_slots
	pg_rules pg_seclabel pg_seclabels pg_shseclabel pg_statistic pg_statistic_ext pg_stats pg_subscription
	pg_subscription_rel pg_transform pg_trigger pg_ts_config pg_ts_config_map pg_ts_dict pg_ts_parser pg_ts_template
	pg_user_mapping pg_user_mappings`

func pgCatalog() map[string]listing {
	stored := []catalog.Kind{catalog.Table, catalog.View}
	return withEmpty(lacking, map[string]listing{
		"pg_aggregate":            aggregateRows,
		"pg_am":                   accessMethodRows,
		"pg_attrdef":              each(defaultRows, catalog.Table, catalog.Source),
		"pg_attribute":            attributeRows,
		"pg_auth_members":         membershipRows,
		"pg_authid":               roleRows(true),
		"pg_available_extensions": extensionRows,
		"pg_cast":                 castRows,
		"pg_class":                classRows,
		"pg_collation":            collationRows,
		"pg_constraint":           each(constraintRows, catalog.Table, catalog.Source),
		"pg_cursors":              cursorRows,
		"pg_database":             oneEach(databaseRow, catalog.Database),
		"pg_db_role_setting":      oneEach(storedSettingsRow, catalog.Database, catalog.Role),
		"pg_default_acl":          each(defaultGrantRows, catalog.Database, catalog.Schema),
		"pg_depend":               dependencyRows,
		"pg_description":          descriptionRows,
		"pg_enum":                 each(labelRows, catalog.Type),
		"pg_extension":            extensionRows,
		"pg_foreign_data_wrapper": wrapperRows,
		"pg_foreign_server":       serverRows,
		"pg_foreign_table":        oneEach(foreignTableRow, catalog.Source),
		"pg_group":                groupRows,
		"pg_index":                each(indexRows, stored...),
		"pg_indexes":              each(indexesRows, stored...),
		"pg_init_privs":           initialGrantRows,
		"pg_language":             languageRows,
		"pg_matviews":             oneEach(materializedViewsRow, catalog.View),
		"pg_namespace":            oneEach(namespaceRow, catalog.Schema),
		"pg_operator":             operatorListRows,
		"pg_prepared_statements":  preparedStatementRows,
		"pg_proc":                 procedureRows,
		"pg_rewrite":              oneEach(ruleRow, catalog.PlainView, catalog.View),
		"pg_roles":                roleRows(false),
		"pg_sequence":             oneEach(sequenceRow, catalog.Sequence),
		"pg_sequences":            oneEach(sequencesRow, catalog.Sequence),
		"pg_settings":             settingRows,
		"pg_shadow":               userRows(true),
		"pg_shdepend":             sharedDependencyRows,
		"pg_shdescription":        oneEach(sharedDescriptionRow, catalog.Database, catalog.Role),
		"pg_stat_activity":        processRows,
		"pg_stat_all_tables":      oneEach(tableStatisticsRow, stored...),
		"pg_stat_user_indexes":    each(indexStatisticsRows, stored...),
		"pg_stat_user_tables":     oneEach(tableStatisticsRow, stored...),
		"pg_tables":               oneEach(tablesRow, catalog.Table, catalog.System),
		"pg_tablespace":           tablespaceRows,
		"pg_type":                 typeRows,
		"pg_user":                 userRows(false),
		"pg_views":                oneEach(viewsRow, catalog.PlainView, catalog.System),
	})
}

func withEmpty(names string, listings map[string]listing) map[string]listing {
	for name := range strings.FieldsSeq(names) {
		listings[name] = none
	}
	return listings
}
