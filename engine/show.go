package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
)

func (p *planning) planShowSetting(stmt *pg.VariableShowStmt) (plan, error) {
	if stmt.Name == "all" {
		return textPlan("SHOW", []string{"name", "setting"}, func(x *execution) (rows [][]string, _ error) {
			for _, name := range x.settings.Names() {
				spelling, value, err := x.setting(name)
				if err != nil {
					return nil, err
				}
				rows = append(rows, []string{spelling, value})
			}
			return rows, nil
		}), nil
	}
	spelling, _, err := p.setting(stmt.Name)
	return textPlan("SHOW", []string{spelling}, func(x *execution) ([][]string, error) {
		_, value, err := x.setting(stmt.Name)
		return [][]string{{value}}, err
	}), err
}

// planShowObjects lists the relations of a kind in the schemas of the search path.
func planShowObjects(stmt *parser.ShowObjects) plan {
	return textPlan("SHOW", []string{"name"}, func(x *execution) (rows [][]string, _ error) {
		for _, schema := range x.path() {
			for _, o := range x.catalog.Children(schema.ID) {
				if o.Kind == catalog.Kind(stmt.Kind) && o.Feeds == 0 {
					rows = append(rows, []string{o.Name})
				}
			}
		}
		slices.SortFunc(rows, slices.Compare)
		return slices.CompactFunc(rows, slices.Equal), nil
	})
}

func planShowCreate(stmt *parser.ShowCreate) plan {
	return textPlan("SHOW", []string{"name", "create_sql"}, func(x *execution) ([][]string, error) {
		o, err := x.relationOfKind(stmt.Name, catalog.Kind(stmt.Kind))
		if err == nil {
			err = x.mayInspect(o)
		}
		if err != nil {
			return nil, err
		}
		return [][]string{{o.Name, x.definitionOf(o)}}, nil
	})
}

// definitionOf returns the statement that created an object, and those that have changed it since.
func (n names) definitionOf(o *catalog.Object) string {
	schema, name := n.catalog.Object(o.Parent).Name, parser.QuoteIdentifier(o.Name)
	if schema != catalog.PublicSchema {
		name = parser.QuoteIdentifier(schema) + "." + name
	}
	subject, statements := strings.ToUpper(string(o.Kind))+" "+name, []string{parser.Retitle(o.SQL, schema, o.Name, name)}
	if o.Enum != nil {
		statements[0] = enumDefinition(o, name)
	}
	for _, clause := range o.Amendments {
		statements = append(statements, "ALTER "+subject+" "+clause)
	}
	comment := func(subject, text string) {
		if text != "" {
			statements = append(statements, "COMMENT ON "+subject+" IS "+parser.QuoteString(text))
		}
	}
	comment(subject, o.Comment)
	for _, c := range o.Columns {
		comment("COLUMN "+name+"."+parser.QuoteIdentifier(c.Name), c.Comment)
	}
	return strings.Join(statements, ";\n")
}
