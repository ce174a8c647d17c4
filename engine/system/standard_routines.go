package system

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (s Subject) routineNamed(p Procedure) row {
	schema := s.directory().Object(p.Schema()).Name
	return row{
		"specific_catalog": s.Database.Name, "specific_schema": schema,
		"specific_name":   fmt.Sprintf("%s_%d", p.Name, p.OID),
		"routine_catalog": s.Database.Name, "routine_schema": schema, "routine_name": p.Name,
	}
}

func (s Subject) knownProcedures() []Procedure {
	return slices.DeleteFunc(s.procedures(),
		func(p Procedure) bool { return p.Object != nil && !s.Actor.Knows(p.Object) })
}

func routineRows(s Subject) (rows []row) {
	for _, p := range s.knownProcedures() {
		result, declared := s.standardTypeName(p.resultKind()), s.declarationOf(p)
		r := s.routineNamed(p).with(row{
			"routine_type": orNull(choose(p.aggregates, "", "FUNCTION")), "data_type": result["data_type"],
			"type_udt_catalog": s.Database.Name, "type_udt_schema": result["udt_schema"], "type_udt_name": result["udt_name"],
			"dtd_identifier": "0", "routine_body": "EXTERNAL", "external_language": "INTERNAL", "parameter_style": "GENERAL",
			"is_deterministic": yesOrNo(declared.volatility == "i"), "sql_data_access": "MODIFIES",
			"is_null_call": yesOrNo(declared.strict), "schema_level_routine": "YES", "max_dynamic_result_sets": 0,
			"security_type": choose(declared.definer, "DEFINER", "INVOKER"), "as_locator": "NO", "is_udt_dependent": "NO",
		})
		if p.Object != nil {
			r["routine_body"] = choose(p.Object.Routine.Code == nil, "SQL", "EXTERNAL")
			r["external_language"] = strings.ToUpper(languageOf(p.Object))
			if s.Actor.Owns(p.Object) {
				r["routine_definition"] = declared.source
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func parameterRows(s Subject) (rows []row) {
	for _, p := range s.knownProcedures() {
		for i, parameter := range p.parameters() {
			rows = append(rows, s.routineNamed(p).with(s.standardTypeName(parameter.kind)).with(row{
				"ordinal_position": i + 1, "parameter_mode": choose(parameter.isResult(), "OUT", "IN"), "is_result": "NO",
				"as_locator": "NO", "parameter_name": orNull(parameter.name), "dtd_identifier": strconv.Itoa(i + 1),
			}))
		}
	}
	return rows
}
