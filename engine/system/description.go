package system

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

type comment struct {
	address
	text string
}

// standardComments are those that PostgreSQL's schemas start with. They are not stored, so that neither a dump nor
// apply takes them for a user's.
var standardComments = map[string]string{
	catalog.PublicSchema: "standard public schema", PGCatalog: "system catalog schema",
}

// commentsOf returns those on an object and its parts.
func (s Subject) commentsOf(o *catalog.Object) []comment {
	all := []comment{{addressOf(o), o.Comment}}
	if o.Kind == catalog.Schema && o.Comment == "" {
		all[0].text = standardComments[o.Name]
	}
	if o.Kind != catalog.Index && o.Kind != catalog.Function {
		for position, c := range o.Columns {
			all = append(all, comment{addressOf(o).at(position), c.Comment})
		}
	}
	for _, c := range s.constraintsOf(o) {
		all = append(all, comment{in("pg_constraint", c.oid), c.comment()})
	}
	return slices.DeleteFunc(all, func(c comment) bool { return c.text == "" })
}

func descriptionRows(s Subject) (rows []row) {
	all := []comment{{in("pg_extension", extensionOID), extensionComment}}
	for _, p := range s.systemProcedures() {
		all = append(all, comment{in("pg_proc", p.OID), p.doc})
	}
	for _, o := range s.objects(append(slices.Clip(listedKinds), catalog.Schema)...) {
		if o.Feeds == 0 {
			all = append(all, s.commentsOf(o)...)
		}
	}
	for _, c := range all {
		rows = append(rows, row{"objoid": c.oid, "classoid": c.catalog, "objsubid": c.column, "description": c.text})
	}
	return rows
}

func isShared(o *catalog.Object) bool { return o.Kind == catalog.Database || o.Kind == catalog.Role }

func sharedDescriptionRow(_ Subject, o *catalog.Object) row {
	if o.Comment == "" {
		return nil
	}
	return row{"objoid": o.ID, "classoid": addressOf(o).catalog, "description": o.Comment}
}

// Description implements sqlsystem.Catalog.
func (s Subject) Description(oid OID, catalogName string, column int32) (string, error) {
	var candidates []comment
	if o := s.directory().Object(oid); o != nil && !isShared(o) {
		candidates = s.commentsOf(o)
	} else if p, ok := builtinProcedures().byOID[oid]; ok {
		candidates = []comment{{in("pg_proc", oid), p.doc}}
	} else if c, ok := s.constraintWith(oid); ok {
		candidates = s.commentsOf(c.table)
	} else if oid == extensionOID {
		candidates = []comment{{in("pg_extension", oid), extensionComment}}
	}
	return findComment(candidates, oid, catalogName, column)
}

// SharedDescription implements sqlsystem.Catalog.
func (s Subject) SharedDescription(oid OID, catalogName string) (string, error) {
	if o := s.directory().Object(oid); o != nil && isShared(o) {
		return findComment(s.commentsOf(o), oid, catalogName, 0)
	}
	return "", kernel.ErrNull
}

func findComment(candidates []comment, oid OID, catalogName string, column int32) (string, error) {
	lister := FindIn(PGCatalog, catalogName)
	for _, c := range candidates {
		if c.oid == oid && int32(c.column) == column && (catalogName == "" || lister != nil && OIDOf(lister) == c.catalog) {
			return c.text, nil
		}
	}
	return "", kernel.ErrNull
}
