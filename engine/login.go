package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/access"
	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Credentials is what a client must show to be a role.
type Credentials struct {
	// Verifier is as secrets.NewVerifier makes it. It is empty if no password will do: the role has none that is still
	// valid, or does not exist.
	Verifier string
	// Unguarded says that neither the role nor the first superuser has a password, so a local client need show nothing.
	Unguarded bool
}

// Credentials returns those of a role. Connect does not check them.
func (e *Engine) Credentials(user string) Credentials {
	now := e.clock.Now()
	defer now.Release()
	var account catalog.Account
	if role := now.Catalog.RoleNamed(user); role != nil {
		account = *role.Account
	}
	unguarded := account.Verifier == "" && now.Catalog.As(catalog.FirstSuperuser).Account().Verifier == ""
	if account.ValidUntil != nil && *account.ValidUntil < e.timeOfDay() {
		return Credentials{Unguarded: unguarded}
	}
	return Credentials{account.Verifier, unguarded}
}

// SetPassword gives the first superuser a password.
func (e *Engine) SetPassword(ctx context.Context, password string) error {
	now := e.clock.Now()
	old := now.Catalog.Role(catalog.FirstSuperuser)
	now.Release()
	if old.Account.ValidUntil == nil && secrets.Verifies(old.Account.Verifier, password) {
		return nil // A server must be able to start on a full disk.
	}
	role, account := *old, *old.Account
	role.Account, account.Verifier, account.ValidUntil = &account, secrets.NewVerifier(password), nil
	return e.clock.Commit(ctx, catalog.Change{Altered: []catalog.Alteration{{From: old, To: &role}}}, nil)
}

func firstSuperuser() *catalog.Object {
	return &catalog.Object{ID: catalog.FirstSuperuser, Kind: catalog.Role, Name: Superuser, Account: &catalog.Account{
		Superuser: true, Inherit: true, CreateRole: true, CreateDB: true, Login: true, Replication: true, BypassRLS: true,
		ConnectionLimit: -1,
	}}
}

// logIn gives a new session its role, database and settings. Those that the client asks for come last.
func (n names) logIn(user, database string, asked map[string]string) error {
	role := n.catalog.RoleNamed(user)
	switch n.database = n.catalog.Find(catalog.Root, database); {
	case role == nil:
		return pgerr.New(pgerr.InvalidAuthorization, "role %q does not exist", user).
			Hintf("The first superuser is %s.", Superuser)
	case !role.Account.Login:
		return pgerr.New(pgerr.InvalidAuthorization, "role %q is not permitted to log in", user)
	case n.database == nil:
		return pgerr.New(pgerr.InvalidCatalogName, "database %q does not exist", database)
	case !n.catalog.As(role.ID).Has(n.database, catalog.Connect):
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for database %q", database).
			Detailf("User does not have CONNECT privilege.")
	case !role.Account.Superuser && role.Account.ConnectionLimit >= 0 &&
		n.engine.sessions[role.ID] >= int(role.Account.ConnectionLimit):
		return pgerr.New(pgerr.TooManyConnections, "too many connections for role %q", user)
	}
	return n.assume(role, asked)
}

// assume is logIn for a session that has its database, and is known to be let in.
func (n names) assume(role *catalog.Object, asked map[string]string) error {
	n.login, n.settings = role.ID, settings.Defaults().Acting(identityOf(role, nil))
	for i, layer := range []map[string]string{n.database.Settings, role.Settings, asked} {
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			changed, err := n.setIn(n.settings, name, layer[name])
			switch {
			case err == nil:
				n.settings = changed
			case i == 2: // What was stored may name a role that has gone since, which must lock no one out.
				return err
			}
		}
	}
	return nil
}

// identityOf takes nil for the role if SET ROLE has chosen none.
func identityOf(session, role *catalog.Object) settings.Identity {
	current := cmp.Or(role, session)
	identity := settings.Identity{
		SessionRole: session.ID, Role: current.ID, SessionName: session.Name, Superuser: current.Account.Superuser,
	}
	if role != nil {
		identity.RoleName = role.Name
	}
	return identity
}

// setIn is Values.Set for every parameter, also those that change whose rights apply.
func (n names) setIn(v *settings.Values, name, value string) (*settings.Values, error) {
	name = strings.ToLower(name)
	if name != settings.RoleParameter && name != settings.SessionParameter {
		return v.Set(name, value)
	}
	role, session := n.catalog.RoleNamed(value), n.catalog.Role(v.SessionRole)
	switch {
	case name == settings.RoleParameter && value == settings.NoRole && session != nil:
		return v.Acting(identityOf(session, nil)), nil
	case role == nil:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "role %q does not exist", value)
	case name == settings.SessionParameter && (role.ID == n.login || n.catalog.As(n.login).IsSuperuser()):
		return v.Acting(identityOf(role, nil)), nil
	case name == settings.SessionParameter:
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to set session authorization %q", value)
	case !n.catalog.As(v.SessionRole).MayBecome(role.ID):
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to set role %q", value)
	}
	return v.Acting(identityOf(session, role)), nil
}

// roleName is empty if the role has been dropped.
func (n names) roleName(id catalog.ID) string {
	if role := n.catalog.Role(id); role != nil {
		return role.Name
	}
	return ""
}

func (x *execution) setForRole(stmt *pg.AlterRoleSetStmt) error {
	if stmt.Role == nil || stmt.Database != "" {
		return pgerr.Unsupported("a setting for ALL roles, or for a role IN DATABASE,").At(x.statement.Offset).
			Hintf("Set it for the role or for the database.")
	}
	role, err := x.editor().Role(stmt.Role)
	if err == nil && (role.ID != x.settings.Role || x.catalog.Object(role.ID) == nil) {
		err = x.editor().MayManage(role)
	}
	if err != nil {
		return err
	}
	return x.storeSetting(role, stmt.Setstmt)
}

func (x *execution) setForDatabase(stmt *pg.AlterDatabaseSetStmt) error {
	database, err := x.find(subject{kind: catalog.Database, name: &pg.RangeVar{Relname: stmt.Dbname}})
	if err != nil {
		return err
	}
	return x.storeSetting(database, stmt.Setstmt)
}

func (x *execution) storeSetting(holder *catalog.Object, stmt *pg.VariableSetStmt) (err error) {
	stored, name := map[string]string{}, strings.ToLower(stmt.Name)
	maps.Copy(stored, holder.Settings)
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		if stored[name], err = settingText(stmt); err == nil {
			_, err = x.setIn(x.settings, name, stored[name])
		}
	case pg.VariableSetKind_VAR_SET_CURRENT:
		_, stored[name], err = x.setting(name)
	case pg.VariableSetKind_VAR_RESET_ALL:
		clear(stored)
	case pg.VariableSetKind_VAR_SET_MULTI:
		err = pgerr.Unsupported("this form of SET")
	default:
		delete(stored, name)
	}
	if err != nil {
		return err
	}
	return x.amend(holder, func(o *catalog.Object) { o.Settings = stored })
}

// roleToComment returns a role that the current one may manage.
func (x *execution) roleToComment(name string) (*catalog.Object, error) {
	role := x.catalog.RoleNamed(name)
	if role == nil {
		return nil, access.NoSuchRole(name)
	}
	return role, x.editor().MayManage(role)
}
