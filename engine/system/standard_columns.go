package system

import (
	"fmt"
	"strconv"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
)

func columnRows(s Subject, o *catalog.Object) (rows []row) {
	if !s.Actor.Knows(o) {
		return nil
	}
	for i, c := range s.columnsOf(Class{Object: o}) {
		r := s.standardType(c.Type).with(s.named("table", o)).with(row{
			"column_name": c.Name, "ordinal_position": i + 1, "dtd_identifier": strconv.Itoa(i + 1),
			"is_nullable": yesOrNo(!c.NotNull || hasRule(o)), "is_self_referencing": "NO",
			"is_identity": yesOrNo(c.Identity != ""), "identity_cycle": "NO", "is_generated": "NEVER",
			"is_updatable": yesOrNo(takesWrites(o)),
		})
		formula := lazy(func() (any, error) { return s.Expression(fmt.Sprintf(defaultNode, o.ID, i), false) })
		switch {
		case c.Identity != "":
			q := s.Catalog.Object(c.Sequences()[0]).Sequencing
			r.with(row{
				"identity_generation": string(c.Identity), "identity_cycle": yesOrNo(q.Cycle),
				"identity_start": decimal(q.Start), "identity_increment": decimal(q.Increment),
				"identity_maximum": decimal(q.Max), "identity_minimum": decimal(q.Min),
			})
		case c.Generated != nil:
			r["is_generated"], r["generation_expression"] = "ALWAYS", formula
		case formulaOf(c) != nil:
			r["column_default"] = formula
		}
		rows = append(rows, r)
	}
	return rows
}

const (
	maxCharacterBytes = 4
	maxTextBytes      = 1 << 30
	microsecondDigits = 6
)

var floatBits = map[types.Kind]int{types.Float4: 24, types.Float8: 53}

// standardTypeName returns the columns that name a type.
func (s Subject) standardTypeName(kind types.Kind) row {
	r := row{"udt_catalog": s.Database.Name, "udt_schema": PGCatalog}
	switch pseudo, isPseudo := functions.PseudoTypes[functions.DeclaredOID(kind)]; {
	case isPseudo:
		return r.with(row{"data_type": typeName(kind), "udt_name": pseudo})
	case kind.IsDefined():
		o := s.Catalog.Object(kind.TypeID())
		r["data_type"], r["udt_schema"] = "USER-DEFINED", s.schemaOf(o)
		r["udt_name"] = choose(kind.IsArray(), "_", "") + o.Name
	default:
		r["data_type"], r["udt_name"] = kind.String(), kind.Name()
	}
	if kind.IsArray() {
		r["data_type"] = "ARRAY"
	}
	return r
}

// standardType adds to those the columns that give its limits.
func (s Subject) standardType(t types.Type) row {
	r := s.standardTypeName(t.Kind)
	switch kind := t.Kind; {
	case kind.IsString() || kind == types.Char:
		if r["character_octet_length"] = maxTextBytes; t.Limited {
			r["character_maximum_length"], r["character_octet_length"] = t.Precision, t.Precision*maxCharacterBytes
		}
	case kind.IsInteger():
		r["numeric_precision"], r["numeric_precision_radix"], r["numeric_scale"] = 8*kind.Width(), 2, 0
	case floatBits[kind] > 0:
		r["numeric_precision"], r["numeric_precision_radix"] = floatBits[kind], 2
	case kind == types.NumericKind:
		if r["numeric_precision_radix"] = 10; t.Limited {
			r["numeric_precision"], r["numeric_scale"] = t.Precision, t.Scale
		}
	case kind == types.DateKind:
		r["datetime_precision"] = 0
	case kind.Category() == types.DateKind.Category() || kind == types.IntervalKind:
		if r["datetime_precision"] = microsecondDigits; t.Limited {
			r["datetime_precision"] = t.Precision
		}
	}
	return r
}
