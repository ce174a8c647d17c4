package system

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

var standardColumns = describe("columns", `table_catalog table_schema table_name column_name ordinal_position:int4
	column_default is_nullable data_type character_maximum_length:int4 character_octet_length:int4
	numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 interval_type
	interval_precision:int4 character_set_catalog character_set_schema character_set_name collation_catalog
	collation_schema collation_name domain_catalog domain_schema domain_name udt_catalog udt_schema udt_name
	scope_catalog scope_schema scope_name maximum_cardinality:int4 dtd_identifier is_self_referencing is_identity
	identity_generation identity_start identity_increment identity_maximum identity_minimum identity_cycle
	is_generated generation_expression is_updatable`, columnRows, standardKinds...)

func columnRows(s Subject, o *catalog.Object) (rows []row, _ error) {
	for i, c := range o.Columns {
		if c.Hidden || o.Feeds != 0 {
			continue
		}
		r := s.naming(o, row{
			"column_name": c.Name, "ordinal_position": int32(i + 1), "dtd_identifier": strconv.Itoa(i + 1),
			"is_nullable": yesOrNo(!c.NotNull), "udt_catalog": s.Database.Name, "is_self_referencing": "NO",
			"is_identity": yesOrNo(c.Identity != ""), "identity_cycle": "NO", "is_generated": "NEVER",
			"is_updatable": yesOrNo(takesWrites(o)),
		})
		if c.Type.Kind.IsDefined() {
			s.describeEnum(r, c.Type.Kind)
		} else {
			describeType(r, c.Type)
		}
		switch {
		case c.Identity != "":
			describeIdentity(r, c.Identity, s.Catalog.Object(c.Sequences()[0]).Sequencing)
		case c.Generated != nil:
			r["is_generated"], r["generation_expression"] = "ALWAYS", s.expression(o, c.Generated)
		case c.Default != nil && !c.Default.IsNullConstant():
			r["column_default"] = s.expression(o, c.Default)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

const (
	maxCharacterBytes       = 4
	maxTextBytes      int32 = 1 << 30
	microsecondDigits int32 = 6
)

var floatBits = map[types.Kind]int32{types.Float4: 24, types.Float8: 53}

func describeType(r row, t types.Type) {
	r["data_type"], r["udt_schema"], r["udt_name"] = t.Kind.String(), PGCatalog, t.Kind.Name()
	switch kind := t.Kind; {
	case kind.IsArray():
		r["data_type"] = "ARRAY"
	case kind.IsString() || kind == types.Char:
		if r["character_octet_length"] = maxTextBytes; t.Limited {
			r["character_maximum_length"], r["character_octet_length"] = t.Precision, t.Precision*maxCharacterBytes
		}
	case kind.IsInteger():
		r["numeric_precision"], r["numeric_precision_radix"], r["numeric_scale"] = int32(8*kind.Width()), int32(2), int32(0)
	case floatBits[kind] > 0:
		r["numeric_precision"], r["numeric_precision_radix"] = floatBits[kind], int32(2)
	case kind == types.NumericKind:
		if r["numeric_precision_radix"] = int32(10); t.Limited {
			r["numeric_precision"], r["numeric_scale"] = t.Precision, t.Scale
		}
	case kind == types.DateKind:
		r["datetime_precision"] = int32(0)
	case kind.Category() == types.DateKind.Category() || kind == types.IntervalKind:
		if r["datetime_precision"] = microsecondDigits; t.Limited {
			r["datetime_precision"] = t.Precision
		}
	}
}

func describeIdentity(r row, identity catalog.Identity, s *catalog.Sequencing) {
	r["identity_generation"], r["identity_cycle"] = string(identity), yesOrNo(s.Cycle)
	r["identity_start"], r["identity_increment"] = strconv.FormatInt(s.Start, 10), strconv.FormatInt(s.Increment, 10)
	r["identity_maximum"], r["identity_minimum"] = strconv.FormatInt(s.Max, 10), strconv.FormatInt(s.Min, 10)
}

// expression writes a column's default or formula, without the casts to the column's type, and with the names that
// its sequences have now.
func (s Subject) expression(relation *catalog.Object, e *expr.Expr) string {
	for e.Op == expr.Relabel || e.Calls("cast") {
		e = e.Args[0]
	}
	// A sequence is written as if it were one more column.
	var names []string
	for _, c := range relation.Columns {
		names = append(names, parser.QuoteIdentifier(c.Name))
	}
	text := e.Replace(func(call *expr.Expr) *expr.Expr {
		sequence := s.Catalog.Object(catalog.SequenceOf(call))
		if sequence == nil {
			return nil
		}
		names = append(names, s.regclass(sequence))
		named := *call
		named.Args = slices.Concat([]*expr.Expr{expr.Ref(len(names)-1, call.Args[0].Type)}, call.Args[1:])
		return &named
	}).Format(func(i int) string { return names[i] })
	if e.Op == expr.Constant && strings.HasPrefix(text, "'") {
		return text + "::" + e.Type.Kind.String()
	}
	return text
}

func (s Subject) regclass(o *catalog.Object) string {
	name := parser.QuoteIdentifier(o.Name)
	if schema := s.schemaOf(o); schema != catalog.PublicSchema {
		name = parser.QuoteIdentifier(schema) + "." + name
	}
	return "'" + strings.ReplaceAll(name, "'", "''") + "'::regclass"
}
