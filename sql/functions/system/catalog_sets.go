package system

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// CatalogSets lists the set-returning functions that go with CatalogFuncs.
var CatalogSets = []kernel.SetFunc{aclExplode, optionsToTable, partitionAncestors, keywords}

func column(name string, kind types.Kind) types.Column {
	return types.Column{Name: name, Type: kind.Type()}
}

var optionsToTable = kernel.SetFunc{
	Name: "pg_options_to_table", Doc: "A row for each `name=value` in a list.",
	Examples: []kernel.Example{{SQL: "pg_options_to_table('{a=1,b=x=y}')", Result: "a|1; b|x=y"}},
	Overloads: []kernel.SetOverload{{
		Args:    []types.Kind{types.ArrayOf(types.Text)},
		Columns: []types.Column{column("option_name", types.Text), column("option_value", types.Text)},
		Bind:    func(kernel.Call) kernel.Generator { return kernel.Listed(listOptions, emitOption) },
	}},
}

func listOptions(dst []string, args []*batch.Vector, row int) ([]string, error) {
	for option := range types.Array(kernel.DatumAt(args[0], row).Stored).Elements() {
		if option.Null {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "null array element not allowed in this context")
		}
		dst = append(dst, option.Stored)
	}
	return dst, nil
}

func emitOption(columns []*batch.Builder, option string) {
	name, value, hasValue := strings.Cut(option, "=")
	columns[0].AppendString(name)
	columns[1].AppendDatum(types.Datum{Kind: types.Text, Null: !hasValue, Stored: value})
}

var partitionAncestors = kernel.SetFunc{
	Name: "pg_partition_ancestors", Doc: "No rows, since no table is a partition.",
	Examples: []kernel.Example{{SQL: "cardinality(ARRAY(SELECT pg_partition_ancestors('pg_class')))", Result: "0"}},
	Overloads: []kernel.SetOverload{{
		Args: []types.Kind{types.Regclass}, Columns: []types.Column{column("relid", types.Regclass)},
		Bind: kernel.Set1(func(dst []types.Reg, _ types.Reg) ([]types.Reg, error) { return dst, nil }).Bind,
	}},
}

var keywordCategories = map[pg.KeywordKind][2]string{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {"U", "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {"C", "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {"T", "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {"R", "reserved"},
}

var keywords = kernel.SetFunc{
	Name: "pg_get_keywords", Doc: "The words of the grammar.",
	Examples: []kernel.Example{
		{SQL: "pg_get_keywords() WHERE word = 'from'", Result: "from|R|f|reserved|requires AS"},
	},
	Overloads: []kernel.SetOverload{{
		Columns: []types.Column{
			column("word", types.Text), column("catcode", types.ByteChar), column("barelabel", types.Bool),
			column("catdesc", types.Text), column("baredesc", types.Text),
		},
		Bind: func(kernel.Call) kernel.Generator { return kernel.Listed(listKeywords, emitKeyword) },
	}},
}

func listKeywords(dst []parser.Keyword, _ []*batch.Vector, _ int) ([]parser.Keyword, error) {
	return append(dst, parser.Keywords()...), nil
}

func emitKeyword(columns []*batch.Builder, k parser.Keyword) {
	category, label := keywordCategories[k.Kind], "requires AS"
	if k.BareLabel {
		label = "can be bare label"
	}
	columns[0].AppendString(k.Word)
	columns[1].AppendString(category[0])
	batch.Append(columns[2], k.BareLabel)
	columns[3].AppendString(category[1])
	columns[4].AppendString(label)
}
