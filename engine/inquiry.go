package engine

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/access"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/privilege"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// inquiries gives the privileges that each has_*_privilege takes, and the type that finds its object by name.
var inquiries = map[privilege.About]struct {
	privileges catalog.Privileges
	finder     types.Kind
}{
	privilege.Table:     {catalog.Table.Privileges(), types.Regclass},
	privilege.AnyColumn: {onColumns, types.Regclass},
	privilege.Column:    {onColumns, types.Regclass},
	privilege.Sequence:  {catalog.Sequence.Privileges(), types.Regclass},
	privilege.Schema:    {privileges: catalog.Schema.Privileges()},
	privilege.Database:  {privileges: catalog.Database.Privileges()},
	privilege.Function:  {catalog.Execute, types.Regprocedure},
	privilege.Type:      {catalog.Usage, types.Regtype},
}

const onColumns = catalog.Select | catalog.Insert | catalog.Update | catalog.References

// Answer implements privilege.Session.
func (s sessionInfo) Answer(q privilege.Question) (bool, error) {
	actor := s.actor()
	if q.Role != nil {
		role, err := s.roleBy(q.Role, q.About != privilege.Role)
		if err != nil {
			return false, err
		}
		actor = s.catalog.As(role)
	}
	if q.About == privilege.Role {
		return s.hasRole(actor, q)
	}
	var wanted, wantedOptions catalog.Privileges
	for name, withOption := range askedIn(q.Privileges) {
		switch one := catalog.PrivilegeNamed(name) & inquiries[q.About].privileges; {
		case one == 0:
			return false, unrecognizedPrivilege(name)
		case withOption:
			wantedOptions |= one
		default:
			wanted |= one
		}
	}
	o, err := s.objectAsked(q)
	if err != nil {
		return false, err
	}
	held, grantable := actor.Privileges(o)
	return held&wanted|grantable&wantedOptions != 0, nil
}

// askedIn yields each privilege of a list, and whether the right to pass it on is asked for.
func askedIn(list string) func(func(name string, withOption bool) bool) {
	return func(yield func(string, bool) bool) {
		for item := range strings.SplitSeq(list, ",") {
			name, withOption := strings.TrimSpace(item), false
			for _, suffix := range []string{" WITH GRANT OPTION", " WITH ADMIN OPTION"} {
				if at := len(name) - len(suffix); at > 0 && strings.EqualFold(name[at:], suffix) {
					name, withOption = name[:at], true
				}
			}
			if !yield(name, withOption) {
				return
			}
		}
	}
}

func unrecognizedPrivilege(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, "unrecognized privilege type: %q", name)
}

func (n names) roleBy(ref *privilege.Ref, mayBePublic bool) (catalog.ID, error) {
	switch role := n.catalog.RoleNamed(ref.Name); {
	case ref.Numbered:
		return catalog.ID(ref.Number), nil
	case role != nil:
		return role.ID, nil
	case ref.Name == "public" && mayBePublic:
		return catalog.Public, nil
	}
	return 0, access.NoSuchRole(ref.Name)
}

func (n names) hasRole(actor catalog.Actor, q privilege.Question) (has bool, _ error) {
	role, err := n.roleBy(q.Object, false)
	if err != nil {
		return false, err
	}
	for name, withOption := range askedIn(q.Privileges) {
		switch usage := strings.EqualFold(name, "USAGE"); {
		case !usage && !strings.EqualFold(name, "MEMBER"):
			return false, unrecognizedPrivilege(name)
		case withOption:
			has = has || actor.Administers(role)
		case usage:
			has = has || actor.IsSuperuser() || actor.Inherits(role, n.ownDatabase())
		default:
			has = has || actor.MayBecome(role) || role == catalog.DatabaseOwner && actor.MayBecome(n.ownDatabase().Owner)
		}
	}
	return has, nil
}

// objectAsked returns what a question is about. A built-in function or type comes as one that is public.
func (s sessionInfo) objectAsked(q privilege.Question) (*catalog.Object, error) {
	directory, finder := system.Directory{Catalog: s.catalog, Database: s.database}, inquiries[q.About].finder
	if finder == types.Unknown {
		return holderAsked(directory, catalog.Kind(q.About), q.Object)
	}
	reg := types.NewReg(types.OID(q.Object.Number), q.Object.Name)
	reg, err := catalogtype.Complete(s, finder, reg)
	if err != nil {
		return nil, err
	}
	switch oid := system.OID(reg.OID()); {
	case reg.Name() == "":
		return nil, kernel.ErrNull
	case finder == types.Regclass:
		class, _ := directory.Class(oid)
		return class.Object, checkClassAsked(class, q)
	case directory.ObjectOfKind(oid, catalog.Kind(q.About)) != nil:
		return directory.Object(oid), nil
	}
	builtin := &catalog.Object{Kind: catalog.Kind(q.About)}
	builtin.Owner = catalog.FirstSuperuser
	return builtin, nil
}

// holderAsked returns a schema or a database.
func holderAsked(d system.Directory, kind catalog.Kind, ref *privilege.Ref) (o *catalog.Object, _ error) {
	code := pgerr.InvalidSchemaName
	switch {
	case ref.Numbered:
		if o = d.ObjectOfKind(ref.Number, kind); o == nil {
			return nil, kernel.ErrNull
		}
	case kind == catalog.Schema:
		o = d.SchemaNamed(ref.Name)
	default:
		o, code = d.Catalog.Find(catalog.Root, ref.Name), pgerr.InvalidCatalogName
	}
	if o == nil {
		return nil, pgerr.New(code, "%s %q does not exist", kind, ref.Name)
	}
	return o, nil
}

func checkClassAsked(class system.Class, q privilege.Question) error {
	switch columns := class.Object.ColumnNames(); {
	case q.About == privilege.Sequence && class.Object.Kind != catalog.Sequence:
		return pgerr.New(pgerr.WrongObjectType, "%q is not a sequence", class.Name())
	case q.Column == nil:
	case q.Column.Numbered && (q.Column.Number < 1 || int(q.Column.Number) > len(columns)):
		return kernel.ErrNull
	case !q.Column.Numbered && !slices.Contains(columns, q.Column.Name):
		return pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", q.Column.Name, class.Name())
	}
	return nil
}
