package system

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/types"
)

// address is how pg_depend and pg_description name something: by the catalog that lists it, its OID and its column.
type address struct {
	catalog, oid OID
	column       int16
}

func in(catalogName string, oid OID) address {
	return address{catalog: catalogOID(catalogName), oid: oid}
}

var catalogsByKind = map[catalog.Kind]string{
	catalog.Schema: "pg_namespace", catalog.Function: "pg_proc", catalog.Type: "pg_type", catalog.Database: "pg_database",
	catalog.Role: "pg_authid",
}

func addressOf(o *catalog.Object) address {
	return in(cmp.Or(catalogsByKind[o.Kind], "pg_class"), OIDOf(o))
}

func (a address) at(position int) address {
	a.column = AttributeNumber(position)
	return a
}

// listedKinds are those of the objects that are in a schema and in some relation of pg_catalog.
var listedKinds = slices.Concat(classKinds, []catalog.Kind{catalog.Function, catalog.Type})

// The values of pg_depend.deptype.
const (
	normal    = "n"
	automatic = "a"
	internal  = "i"
	extension = "e"
)

// dependencies gathers the rows of pg_depend.
type dependencies struct {
	Subject
	rows []row
}

func (d *dependencies) add(from, on address, how string) {
	d.rows = append(d.rows, row{
		"classid": from.catalog, "objid": from.oid, "objsubid": from.column, "refclassid": on.catalog, "refobjid": on.oid,
		"refobjsubid": on.column, "deptype": how,
	})
}

func (d *dependencies) onColumns(from address, table *catalog.Object, positions []int, how string) {
	if len(positions) == 0 {
		d.add(from, addressOf(table), how)
	}
	for _, position := range positions {
		d.add(from, addressOf(table).at(position), how)
	}
}

func (d *dependencies) onObjects(from address, ids []catalog.ID) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if o := d.Catalog.Object(id); o != nil && id >= catalog.FirstID && slices.Contains(listedKinds, o.Kind) {
			d.add(from, addressOf(o), normal)
		}
	}
}

func dependencyRows(s Subject) []row {
	d := &dependencies{Subject: s}
	d.ofExtension()
	for _, o := range s.objects(listedKinds...) {
		switch {
		case o.Kind == catalog.System || o.Feeds != 0:
		case o.Kind == catalog.Index && o.Indexing.Constraint:
		case o.Kind == catalog.Index:
			d.onColumns(addressOf(o), s.Catalog.Whole(o), o.Indexing.Columns, automatic)
		default:
			d.add(addressOf(o), in("pg_namespace", OID(o.Parent)), normal)
			d.ofObject(o)
		}
	}
	for _, name := range s.connectors() {
		d.add(in("pg_foreign_server", serverOID(name)), in("pg_foreign_data_wrapper", wrapperOID), normal)
	}
	return d.rows
}

func (d *dependencies) ofExtension() {
	owner := in("pg_extension", extensionOID)
	for _, o := range d.systemObjects() {
		if OIDOf(o) == SchemaOID || OID(o.Parent) == SchemaOID {
			d.add(addressOf(o), owner, extension)
		}
	}
	for _, p := range d.systemProcedures() {
		if p.Schema() == SchemaOID {
			d.add(in("pg_proc", p.OID), owner, extension)
		}
	}
	for _, cast := range castRows(d.Subject) {
		d.add(in("pg_cast", cast["oid"].(OID)), owner, extension)
	}
}

func (d *dependencies) ofObject(o *catalog.Object) {
	self := addressOf(o)
	var used []catalog.ID
	for _, use := range o.Uses {
		used = append(used, use.ID)
	}
	switch o.Kind {
	case catalog.Type:
		d.add(in("pg_type", types.ArrayOf(o.Enum.Kind).OID()), self, internal)
		return
	case catalog.Function:
		d.onObjects(self, append(used, o.Types()...))
		return
	case catalog.Sequence:
		if table := d.Catalog.Object(o.Sequencing.Table); table != nil {
			how := choose(d.Catalog.IsIdentitySequence(o), internal, automatic)
			d.add(self, addressOf(table).at(o.Sequencing.Column), how)
		}
		return
	case catalog.View, catalog.PlainView:
		rule := in("pg_rewrite", RuleOID(o))
		d.add(rule, self, internal)
		d.onObjects(rule, used)
	case catalog.Source:
		d.add(self, in("pg_foreign_server", serverOID(o.Connector.Name)), normal)
	}
	if !hasRule(o) {
		// The functions that its defaults and checks call.
		d.onObjects(self, slices.DeleteFunc(used, func(id catalog.ID) bool {
			return d.Catalog.Object(id) == nil || d.Catalog.Object(id).Kind != catalog.Function
		}))
	}
	d.add(in("pg_type", RowTypeOID(o)), self, internal)
	d.ofColumns(o)
	d.ofConstraints(o)
}

func (d *dependencies) ofColumns(o *catalog.Object) {
	for position, c := range d.columnsOf(Class{Object: o}) {
		self := addressOf(o).at(position)
		if c.Type.Kind.IsDefined() {
			d.add(self, in("pg_type", c.Type.Kind.OID()), normal)
		}
		if formula := formulaOf(c); formula != nil {
			own := in("pg_attrdef", DefaultOID(o, position))
			d.add(own, self, choose(c.Generated != nil, internal, automatic))
			d.onObjects(own, append(c.Sequences(), catalog.TypesIn(formula)...))
			for _, read := range columnsIn(formula) {
				d.add(own, addressOf(o).at(read), normal)
			}
		}
	}
}

func (d *dependencies) ofConstraints(o *catalog.Object) {
	for _, c := range d.constraintsOf(o) {
		self := in("pg_constraint", c.oid)
		d.onColumns(self, o, c.columns, automatic)
		switch {
		case c.key != nil:
			d.add(in("pg_class", c.key.OID()), self, internal)
		case c.check != nil:
			d.onObjects(self, catalog.TypesIn(c.check.Condition))
		default:
			d.onColumns(self, c.reference.Parent, c.reference.ParentColumns(), normal)
			d.add(self, in("pg_class", referencedIndex(c.reference).OID()), normal)
		}
	}
}

// sharedDependencyRows lists the roles that own the database's objects or are named in their privileges.
func sharedDependencyRows(s Subject) (rows []row) {
	for _, o := range s.objects(slices.Concat(listedKinds, []catalog.Kind{catalog.Schema, catalog.Database})...) {
		if o.Kind == catalog.Index || o.Feeds != 0 {
			continue
		}
		for _, role := range slices.Compact(slices.Sorted(slices.Values(o.RolesNamed()))) {
			if role >= catalog.FirstID {
				rows = append(rows, row{
					"dbid": choose(o.Kind == catalog.Database, 0, s.Database.ID), "classid": addressOf(o).catalog, "objid": o.ID,
					"refclassid": catalogOID("pg_authid"), "refobjid": role, "deptype": choose(role == o.Owner, "o", "a"),
				})
			}
		}
	}
	return rows
}
