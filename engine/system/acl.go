package system

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/millrace-db/millrace/catalog"
	sqlsystem "github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// grantsOf returns an object's own grants, with those that the system's objects have unstated.
func grantsOf(o *catalog.Object) []catalog.Grant {
	switch {
	case o.Grants != nil || o.ID >= catalog.FirstID:
		return o.Grants
	case o.Kind == catalog.Schema:
		return append(o.Kind.InitialGrants(o.Owner), catalog.Grant{Grantor: o.Owner, Privileges: catalog.Usage})
	}
	return append(catalog.Table.InitialGrants(o.Owner), catalog.Grant{Grantor: o.Owner, Privileges: catalog.Select})
}

// aclOf gives NULL for an object on which nothing has been granted or revoked.
func (s Subject) aclOf(o *catalog.Object) any {
	if grants := grantsOf(o); grants != nil {
		return s.acl(grants)
	}
	return nil
}

func (s Subject) acl(grants []catalog.Grant) []string {
	items := make([]string, len(grants))
	for i, g := range grants {
		var letters []byte
		for one := range g.Privileges.Each {
			if letters = append(letters, one.Letter()); g.Grantable&one != 0 {
				letters = append(letters, '*')
			}
		}
		items[i] = fmt.Sprintf("%s=%s/%s", s.aclName(g.Grantee), letters, s.aclName(g.Grantor))
	}
	return items
}

func (s Subject) aclName(role catalog.ID) string {
	if role == catalog.Public {
		return ""
	}
	name := s.RoleName(OID(role))
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || isNotInName(unicode.ToLower(r)) }) {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// initialGrantRows tells pg_dump that nobody has changed the privileges on the system's objects.
func initialGrantRows(s Subject) (rows []row) {
	for _, o := range s.systemObjects() {
		rows = append(rows, row{"objoid": o.ID, "classoid": addressOf(o).catalog, "privtype": "i", "initprivs": s.aclOf(o)})
	}
	return rows
}

// defaultKinds are the kinds that PostgreSQL has default privileges for, and defaultLetters their defaclobjtype.
var defaultKinds = []catalog.Kind{catalog.Table, catalog.Sequence, catalog.Function, catalog.Type, catalog.Schema}

const defaultLetters = "rSfTn"

func defaultGrantRows(s Subject, o *catalog.Object) (rows []row) {
	if o.Kind == catalog.Database && o.ID != s.Database.ID {
		return nil
	}
	for _, d := range o.Defaults {
		if i := slices.Index(defaultKinds, d.Kind); i >= 0 {
			rows = append(rows, row{
				"oid": defaultGrantsOID(o, d), "defaclrole": d.Role, "defaclobjtype": defaultLetters[i : i+1],
				"defaclnamespace": choose(o.Kind == catalog.Schema, o.ID, 0), "defaclacl": s.acl(d.Grants),
			})
		}
	}
	return rows
}

func defaultGrantsOID(holder *catalog.Object, d catalog.DefaultGrants) OID {
	return defaultGrantSets + builtinOID(fmt.Sprint(holder.ID, d.Role, d.Kind))%rangeSize
}

// aclKinds gives the kinds by the letters of acldefault. Only the privileges matter, so some stand in for others.
var aclKinds = map[string]catalog.Kind{
	"r": catalog.Table, "s": catalog.Sequence, "d": catalog.Database, "f": catalog.Function, "n": catalog.Schema,
	"T": catalog.Type, "l": catalog.Type, "F": catalog.Connection, "S": catalog.Connection,
}

// aclPrivileges is for the letters that no kind can stand in for.
var aclPrivileges = map[string]catalog.Privileges{"c": 0, "L": catalog.Select | catalog.Update, "t": catalog.Create}

// DefaultACL implements sqlsystem.Catalog.
func (s Subject) DefaultACL(letter string, owner OID) ([]string, error) {
	role := catalog.ID(owner)
	if kind, ok := aclKinds[letter]; ok {
		return s.acl(kind.InitialGrants(role)), nil
	}
	switch privileges, ok := aclPrivileges[letter]; {
	case !ok:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "unrecognized objtype abbreviation: %s", letter)
	case privileges != 0:
		return s.acl([]catalog.Grant{{Grantee: role, Grantor: role, Privileges: privileges}}), nil
	}
	return nil, nil
}

var aclItem = regexp.MustCompile(`^("(?:[^"]|"")*"|[^"=]*)=([a-zA-Z*]*)/(.+)$`)

// ExplodeACL implements sqlsystem.Catalog.
func (s Subject) ExplodeACL(item string) (all []sqlsystem.Privilege, _ error) {
	parts := aclItem.FindStringSubmatch(item)
	if parts == nil {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type aclitem: %q", item)
	}
	grantee, err := s.aclRole(parts[1])
	grantor, grantorErr := s.aclRole(parts[3])
	for one := range (catalog.Connect<<1 - 1).Each {
		if _, after, held := strings.Cut(parts[2], string(one.Letter())); held {
			all = append(all, sqlsystem.Privilege{
				Grantor: grantor, Grantee: grantee, Name: one.String(), Grantable: strings.HasPrefix(after, "*"),
			})
		}
	}
	return all, cmp.Or(err, grantorErr)
}

func (s Subject) aclRole(name string) (OID, error) {
	if name == "" {
		return OID(catalog.Public), nil
	}
	if quoted, ok := strings.CutPrefix(name, `"`); ok {
		name = strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `""`, `"`)
	}
	if role := s.Catalog.RoleNamed(name); role != nil {
		return OIDOf(role), nil
	}
	return 0, pgerr.New(pgerr.UndefinedObject, "role %q does not exist", name)
}
