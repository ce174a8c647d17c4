package spell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
)

func (p Printer) roleName(id catalog.ID) string {
	if id == catalog.Public {
		return "PUBLIC"
	}
	return quote(p.Catalog.Role(id).Name)
}

// role never shows a password.
func (p Printer) role(o *catalog.Object) []string {
	a := o.Account
	text := "CREATE ROLE " + quote(o.Name) + when(a.Login, " LOGIN") + when(a.Superuser, " SUPERUSER") +
		when(a.CreateDB, " CREATEDB") + when(a.CreateRole, " CREATEROLE") + when(!a.Inherit, " NOINHERIT") +
		when(a.Replication, " REPLICATION") + when(a.BypassRLS, " BYPASSRLS") +
		when(a.ConnectionLimit >= 0, fmt.Sprint(" CONNECTION LIMIT ", a.ConnectionLimit))
	if a.ValidUntil != nil {
		text += " VALID UNTIL " + parser.QuoteString(speller{Printer: p}.value(expr.Literal(*a.ValidUntil)))
	}
	return append([]string{text}, settings(o)...)
}

func (p Printer) memberships(o *catalog.Object) (statements []string) {
	for _, m := range o.Account.MemberOf {
		statements = append(statements, "GRANT "+p.roleName(m.Role)+" TO "+quote(o.Name)+when(m.Admin, " WITH ADMIN OPTION"))
	}
	return statements
}

// settings returns the statements that give a role or a database its own.
func settings(o *catalog.Object) (statements []string) {
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		value := parser.QuoteString(o.Settings[name])
		if name == "search_path" {
			value = cmp.Or(schemaList(o.Settings[name]), value)
		}
		statements = append(statements, "ALTER "+keyword(o.Kind)+" "+quote(o.Name)+" SET "+parser.Assignment(name, value))
	}
	return statements
}

// schemaList returns a search path as SET takes it, or nothing if it cannot be read.
func schemaList(path string) string {
	statements, err := parser.Parse("SET search_path = " + path)
	if err != nil {
		return ""
	}
	return joined(statements[0].Node.(*pg.VariableSetStmt).Args, func(n *pg.Node) string {
		return parser.QuoteString(n.GetAConst().GetSval().GetSval())
	})
}

// Owner returns the statement that gives an object to a role.
func (p Printer) Owner(o *catalog.Object, owner catalog.ID) string {
	return "ALTER " + p.Subject(o) + " OWNER TO " + p.roleName(owner)
}

// Grants returns the statements that turn one list of an object's grants into another. The first has only grants by the
// owner. Whoever runs the statements must be able to become each other grantor.
func (p Printer) Grants(o *catalog.Object, had, wanted []catalog.Grant) []string {
	return p.regrant("", p.Subject(o), o.Owner, had, wanted)
}

func (p Printer) regrant(prefix, subject string, owner catalog.ID, had, wanted []catalog.Grant) (statements []string) {
	for _, g := range had {
		if !slices.Contains(wanted, g) {
			statements = append(statements, prefix+"REVOKE ALL ON "+subject+" FROM "+p.roleName(g.Grantee))
		}
	}
	for _, g := range inGrantingOrder(owner, wanted) {
		if slices.Contains(had, g) {
			continue
		}
		var given []string
		to := " ON " + subject + " TO " + p.roleName(g.Grantee)
		if plain := g.Privileges &^ g.Grantable; plain != 0 {
			given = append(given, prefix+"GRANT "+plain.String()+to)
		}
		if g.Grantable != 0 {
			given = append(given, prefix+"GRANT "+g.Grantable.String()+to+" WITH GRANT OPTION")
		}
		if g.Grantor != owner {
			given = slices.Concat([]string{"SET ROLE " + p.roleName(g.Grantor)}, given, []string{"RESET ROLE"})
		}
		statements = append(statements, given...)
	}
	return statements
}

// inGrantingOrder puts each grant after those that let its grantor make it.
func inGrantingOrder(owner catalog.ID, grants []catalog.Grant) (ordered []catalog.Grant) {
	grantable := map[catalog.ID]catalog.Privileges{owner: ^catalog.Privileges(0)}
	for waiting := slices.Clone(grants); len(waiting) > 0; {
		isAllowed := func(g catalog.Grant) bool { return g.Privileges&^grantable[g.Grantor] == 0 }
		next := max(slices.IndexFunc(waiting, isAllowed), 0)
		grantable[waiting[next].Grantee] |= waiting[next].Grantable
		ordered, waiting = append(ordered, waiting[next]), slices.Delete(waiting, next, next+1)
	}
	return ordered
}

// defaults returns the statements that give a database or a schema its default privileges.
func (p Printer) defaults(holder *catalog.Object) (statements []string) {
	for _, d := range holder.Defaults {
		var had []catalog.Grant
		if d.IsAllOf(holder) {
			had = d.Kind.InitialGrants(d.Role)
		}
		prefix := "ALTER DEFAULT PRIVILEGES FOR ROLE " + p.roleName(d.Role) +
			when(holder.Kind == catalog.Schema, " IN SCHEMA "+quote(holder.Name)) + " "
		statements = append(statements, p.regrant(prefix, keyword(d.Kind)+"S", d.Role, had, d.Grants)...)
	}
	return statements
}
