package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// AlterDefaults runs ALTER DEFAULT PRIVILEGES for a kind of object, in a database or in some of its schemas.
func (e Editor) AlterDefaults(stmt *pg.AlterDefaultPrivilegesStmt, kind catalog.Kind, holders []*catalog.Object) error {
	r, err := e.request(stmt.Action)
	if err != nil {
		return err
	}
	privileges, err := r.on(kind)
	if err != nil {
		return err
	}
	creators, err := e.creators(stmt.Options)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if kind == catalog.Schema && holder.Kind == catalog.Schema {
			return pgerr.New(pgerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		}
		for _, creator := range creators {
			if err := e.amend(holder.ID, func(o *catalog.Object) {
				editDefaults(o, catalog.DefaultGrants{Role: creator, Kind: kind}, func(grants []catalog.Grant) []catalog.Grant {
					return r.apply(grants, creator, privileges)
				})
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// creators returns the roles after FOR ROLE, or else the current one.
func (e Editor) creators(list []*pg.Node) (creators []catalog.ID, _ error) {
	options, err := optionsOf(list)
	if err != nil || options["roles"] == nil {
		return []catalog.ID{e.actor().Role}, err
	}
	roles, err := e.roles(options.list("roles"))
	for _, role := range roles {
		if err := e.NeedMembership(role); err != nil {
			return nil, err
		}
		creators = append(creators, role.ID)
	}
	return creators, err
}

// editDefaults changes the grants of an entry, and keeps it only while it says something.
func editDefaults(holder *catalog.Object, entry catalog.DefaultGrants, edit func([]catalog.Grant) []catalog.Grant) {
	var unsaid []catalog.Grant
	if entry.IsAllOf(holder) {
		unsaid = entry.Kind.InitialGrants(entry.Role)
	}
	entry.Grants = unsaid
	holder.Defaults = slices.DeleteFunc(slices.Clone(holder.Defaults), func(d catalog.DefaultGrants) bool {
		same := d.Role == entry.Role && d.Kind == entry.Kind
		if same {
			entry.Grants = d.Grants
		}
		return same
	})
	entry.Grants = edit(entry.Grants)
	isNew := func(g catalog.Grant) bool { return !slices.Contains(unsaid, g) }
	if len(entry.Grants) != len(unsaid) || slices.ContainsFunc(entry.Grants, isNew) {
		holder.Defaults = append(holder.Defaults, entry)
	}
}
