package access

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// roleOptions are those of CREATE or ALTER ROLE, by their names in the tree.
type roleOptions map[string]*pg.DefElem

func optionsOf(list []*pg.Node) (roleOptions, error) {
	options := roleOptions{}
	for _, n := range list {
		option := n.GetDefElem()
		if options[option.Defname] != nil {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		options[option.Defname] = option
	}
	return options, nil
}

func (o roleOptions) list(name string) []*pg.Node { return o[name].GetArg().GetList().GetItems() }

// CreateRole runs CREATE ROLE, USER or GROUP.
func (e Editor) CreateRole(stmt *pg.CreateRoleStmt) error {
	options, err := optionsOf(stmt.Options)
	if err != nil {
		return err
	}
	role := &catalog.Object{Kind: catalog.Role, Name: stmt.Role, Account: catalog.NewAccount()}
	role.Account.Login = stmt.StmtType == pg.RoleStmtType_ROLESTMT_USER
	if err := cmp.Or(
		e.setAttributes(role.Account, options), e.mayCreate(role.Account), e.checkName(role.Name),
	); err != nil {
		return err
	}
	role.ID = e.NewID()
	if err := e.Define(catalog.Change{Added: []*catalog.Object{role}}); err != nil {
		return err
	}
	groups, err := e.roles(options.list("addroleto"))
	for i := 0; i < len(groups) && err == nil; i++ {
		err = e.addMember(groups[i], role, false)
	}
	return cmp.Or(err, e.addMembers(role, options.list("adminmembers"), true),
		e.addMembers(role, options.list("rolemembers"), false))
}

func (e Editor) mayCreate(a *catalog.Account) error {
	switch actor := e.actor(); {
	case a.Superuser:
		return actor.NeedSuperuser("create superusers")
	case a.Replication:
		return actor.NeedSuperuser("create replication users")
	case a.BypassRLS:
		return actor.NeedSuperuser("create bypassrls users")
	case !e.managesRoles():
		return denied("permission denied to create role")
	}
	return nil
}

func (e Editor) managesRoles() bool { return e.actor().IsSuperuser() || e.actor().Account().CreateRole }

func (e Editor) checkName(name string) error {
	switch {
	case strings.HasPrefix(name, "pg_"):
		return reserved(name).Detailf(`Role names starting with "pg_" are reserved.`)
	case e.Catalog().RoleNamed(name) != nil:
		return pgerr.New(pgerr.DuplicateObject, "role %q already exists", name)
	}
	return nil
}

func reserved(name string) *pgerr.Error {
	return pgerr.New(pgerr.ReservedName, "role name %q is reserved", name)
}

func (e Editor) setAttributes(a *catalog.Account, options roleOptions) error {
	for name, flag := range map[string]*bool{
		"superuser": &a.Superuser, "inherit": &a.Inherit, "createrole": &a.CreateRole, "createdb": &a.CreateDB,
		"canlogin": &a.Login, "isreplication": &a.Replication, "bypassrls": &a.BypassRLS,
	} {
		if option := options[name]; option != nil {
			*flag = option.Arg.GetBoolean().GetBoolval()
		}
	}
	if option := options["connectionlimit"]; option != nil {
		if a.ConnectionLimit = option.Arg.GetInteger().GetIval(); a.ConnectionLimit < -1 {
			return pgerr.New(pgerr.InvalidParameterValue, "invalid connection limit: %d", a.ConnectionLimit)
		}
	}
	if option := options["validUntil"]; option != nil {
		until, err := types.ParseTimestamptz(option.Arg.GetString_().GetSval(), e.Zone())
		if a.ValidUntil = &until; err != nil {
			return err
		}
	}
	if options["sysid"] != nil {
		e.Notice(pgerr.New(pgerr.SuccessfulCompletion, "SYSID can no longer be specified"))
	}
	if option := options["password"]; option != nil {
		return e.setPassword(a, option.Arg.GetString_())
	}
	return nil
}

var md5Hash = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

func (e Editor) setPassword(a *catalog.Account, password *pg.String) error {
	switch a.Verifier = ""; {
	case password == nil:
	case password.Sval == "":
		e.Notice(pgerr.New(pgerr.SuccessfulCompletion, "empty string is not a valid password, clearing password"))
	case md5Hash.MatchString(password.Sval):
		return pgerr.Unsupported("a password hashed with MD5").Hintf("Give the password, or its SCRAM-SHA-256 verifier.")
	default:
		a.Verifier = secrets.NewVerifier(password.Sval)
	}
	return nil
}

// AlterRole runs ALTER ROLE, USER or GROUP.
func (e Editor) AlterRole(stmt *pg.AlterRoleStmt) error {
	options, err := optionsOf(stmt.Options)
	if err != nil {
		return err
	}
	role, err := e.Role(stmt.Role)
	switch members := options.list("rolemembers"); {
	case err != nil:
		return err
	case members != nil && stmt.Action < 0:
		return e.removeMembers(role, members, false)
	case members != nil:
		return e.addMembers(role, members, false)
	}
	account := *role.Account
	if err := cmp.Or(e.mayAlter(role, options), e.setAttributes(&account, options)); err != nil {
		return err
	}
	if role.ID == catalog.FirstSuperuser && !account.Superuser {
		return pgerr.Unsupported("taking SUPERUSER from the first superuser")
	}
	return e.amend(role.ID, func(o *catalog.Object) { o.Account = &account })
}

func (e Editor) mayAlter(role *catalog.Object, options roleOptions) error {
	ownPassword := role.ID == e.actor().Role && len(options) == 1 && options["password"] != nil
	switch actor := e.actor(); {
	case isPredefined(role):
		return reserved(role.Name).Detailf("Cannot alter reserved roles.")
	case role.Account.Superuser || options["superuser"] != nil:
		return actor.NeedSuperuser("alter superuser roles or change superuser attribute")
	case role.Account.Replication && !ownPassword || options["isreplication"] != nil:
		return actor.NeedSuperuser("alter replication roles or change replication attribute")
	case options["bypassrls"] != nil:
		return actor.NeedSuperuser("change bypassrls attribute")
	case !ownPassword && !e.managesRoles():
		return denied("permission denied")
	}
	return nil
}

func isPredefined(role *catalog.Object) bool {
	return role.ID < catalog.FirstID && role.ID != catalog.FirstSuperuser
}

// MayManage fails unless the current role may change another's name, comment or settings.
func (e Editor) MayManage(role *catalog.Object) error { return e.mayAlter(role, nil) }

// RenameRole runs ALTER ROLE ... RENAME TO.
func (e Editor) RenameRole(name, newName string) error {
	role := e.Catalog().RoleNamed(name)
	switch _, session, current := e.Roles(); {
	case role == nil:
		return NoSuchRole(name)
	case role.ID == session:
		return pgerr.New(pgerr.FeatureNotSupported, "session user cannot be renamed")
	case role.ID == current:
		return pgerr.New(pgerr.FeatureNotSupported, "current user cannot be renamed")
	case role.ID == catalog.FirstSuperuser:
		return pgerr.Unsupported("renaming the first superuser")
	}
	if err := cmp.Or(e.MayManage(role), e.checkName(newName)); err != nil {
		return err
	}
	return e.amend(role.ID, func(o *catalog.Object) { o.Name = newName })
}

// DropRoles runs DROP ROLE, USER or GROUP.
func (e Editor) DropRoles(stmt *pg.DropRoleStmt) error {
	if !e.managesRoles() {
		return denied("permission denied to drop role")
	}
	for _, n := range stmt.Roles {
		spec := n.GetRoleSpec()
		if spec.Roletype != pg.RoleSpecType_ROLESPEC_CSTRING {
			return pgerr.New(pgerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE")
		}
		role, err := e.Role(spec)
		if err == nil {
			err = e.dropRole(role)
		} else if stmt.MissingOk {
			e.Notice(pgerr.New(pgerr.SuccessfulCompletion, "role %q does not exist, skipping", spec.Rolename))
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Editor) dropRole(role *catalog.Object) error {
	switch login, session, current := e.Roles(); {
	case role.ID == current:
		return pgerr.New(pgerr.ObjectInUse, "current user cannot be dropped")
	case role.ID == session || role.ID == login:
		return pgerr.New(pgerr.ObjectInUse, "session user cannot be dropped")
	case role.Account.Superuser && !e.actor().IsSuperuser():
		return e.actor().NeedSuperuser("drop superusers")
	case role.ID < catalog.FirstID:
		return pgerr.New(pgerr.DependentObjectsStillExist,
			"cannot drop role %s because it is required by the database system", role.Name)
	}
	if ties := e.tiesOf(role); ties != nil {
		return pgerr.New(pgerr.DependentObjectsStillExist, "role %q cannot be dropped because some objects depend on it",
			role.Name).Detailf("%s", strings.Join(ties, "\n")).Hintf("Use REASSIGN OWNED and DROP OWNED in each database.")
	}
	for _, member := range e.Catalog().Roles() {
		if slices.Contains(member.RolesNamed(), role.ID) {
			if err := e.setMembership(member, role.ID, nil); err != nil {
				return err
			}
		}
	}
	return e.Define(catalog.Change{Dropped: []*catalog.Object{e.Catalog().Role(role.ID)}})
}

func (e Editor) tiesOf(role *catalog.Object) (ties []string) {
	for _, o := range e.Catalog().All() {
		switch {
		case o.Kind == catalog.Role || o.Feeds != 0:
		case o.Owner == role.ID:
			ties = append(ties, fmt.Sprint("owner of ", o))
		case slices.Contains(o.RolesNamed(), role.ID):
			ties = append(ties, fmt.Sprint("privileges for ", o))
		}
	}
	return ties
}
