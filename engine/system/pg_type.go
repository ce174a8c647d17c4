package system

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// typeName is for the signature of a built-in function.
func typeName(kind types.Kind) string {
	if name, ok := functions.PseudoTypes[functions.DeclaredOID(kind)]; ok {
		return parser.QuoteIdentifier(name)
	}
	return kind.String()
}

func (s Subject) regtype(kind types.Kind) types.Reg {
	return types.NewReg(types.OID(kind.OID()), s.printer(false).Type(kind.Type()))
}

func builtinKinds() (all []types.Kind) {
	for k := range types.Opaque {
		if found, ok := types.KindWithOID(k.OID()); ok && found == k {
			all = append(all, k)
		}
	}
	return all
}

// storage is how PostgreSQL lays out the values of a type.
type storage struct {
	length         int16
	align, storage string
}

func (f storage) byValue() bool { return 0 < f.length && f.length <= 8 }

func storageOf(kind types.Kind) storage {
	form := storage{kind.Length(), "i", "p"}
	switch element, _ := kind.Element(); {
	case kind == types.NameKind || kind == types.UUIDKind || kind == types.Unknown || form.length == 1:
		form.align = "c"
	case form.length == 2:
		form.align = "s"
	case element != types.UUIDKind && element.Width() >= 8 || element == types.RecordKind:
		form.align = "d"
	}
	if form.length == -1 && !kind.IsVector() {
		form.storage = choose(kind == types.NumericKind || kind == types.InetKind, "m", "x")
	}
	return form
}

func collationOf(kind types.Kind) OID {
	switch element, _ := kind.Element(); element {
	case types.NameKind:
		return cCollation
	case types.Text, types.Varchar, types.Char, types.NodeTree:
		return defaultCollation
	}
	return 0
}

func typeRows(s Subject) (rows []row) {
	for _, kind := range builtinKinds() {
		rows = append(rows, typeRow(kind))
	}
	for _, oid := range slices.Sorted(maps.Keys(functions.PseudoTypes)) {
		rows = append(rows, typeRow(types.Void).with(row{"oid": oid, "typname": functions.PseudoTypes[oid]}))
	}
	for _, o := range s.objects(catalog.Type) {
		placed := row{"typnamespace": o.Parent, "typowner": o.Owner}
		rows = append(rows,
			typeRow(o.Enum.Kind).with(placed).with(row{"typname": o.Name, "typtype": "e", "typacl": s.aclOf(o)}),
			typeRow(types.ArrayOf(o.Enum.Kind)).with(placed).with(row{"typname": types.FitName("_" + o.Name)}))
	}
	for _, c := range s.classes() {
		if o := c.Object; hasRowType(c) {
			rows = append(rows, typeRow(types.RecordKind).with(row{
				"oid": RowTypeOID(o), "typname": o.Name, "typnamespace": o.Parent, "typowner": o.Owner, "typtype": "c",
				"typcategory": "C", "typrelid": o.ID, "typarray": 0,
			}))
		}
	}
	return rows
}

func typeRow(kind types.Kind) row {
	form, category := storageOf(kind), string(kind.Category())
	if kind == types.ArrayOf(types.RecordKind) {
		category = "P"
	}
	r := row{
		"oid": kind.OID(), "typname": kind.Name(), "typnamespace": PGCatalogOID, "typowner": catalog.FirstSuperuser,
		"typlen": form.length, "typbyval": form.byValue(), "typtype": choose(category == "P" || category == "X", "p", "b"),
		"typcategory": category, "typispreferred": kind.Preferred(), "typisdefined": true, "typdelim": ",",
		"typalign": form.align, "typstorage": form.storage, "typtypmod": -1, "typcollation": collationOf(kind),
	}
	if element, ok := kind.Unvectored().Element(); ok {
		r["typelem"] = element.OID()
	}
	switch {
	case kind.IsArray():
		r["typinput"] = builtinOID(arrayInput)
	case kind != types.Unknown:
		r["typarray"] = types.ArrayOf(kind).OID()
	}
	return r
}

func labelRows(_ Subject, o *catalog.Object) (rows []row) {
	for _, m := range o.Enum.Members {
		rows = append(rows, row{"oid": m.OID, "enumtypid": o.ID, "enumsortorder": m.Order, "enumlabel": m.Value.Label()})
	}
	return rows
}
