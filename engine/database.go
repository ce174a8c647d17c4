package engine

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) createSchema(stmt *pg.CreateSchemaStmt) (string, error) {
	const tag = "CREATE SCHEMA"
	if err := cmp.Or(x.mayWrite(tag), x.actor().Need(x.ownDatabase(), catalog.Create)); err != nil {
		return "", err
	}
	owner, err := x.ownerNamed(stmt.Authrole)
	switch name := cmp.Or(stmt.Schemaname, x.roleName(owner)); {
	case err != nil:
		return "", err
	case len(stmt.SchemaElts) > 0:
		return "", pgerr.Unsupported("CREATE SCHEMA with objects")
	case isSystemSchema(name):
		return "", reservedSchemaName(name)
	case x.catalog.Find(x.database.ID, name) != nil:
		return tag, x.skipIf(stmt.IfNotExists, pgerr.New(pgerr.DuplicateSchema, "schema %q already exists", name))
	default:
		return tag, x.add(x.newObjectOf(owner, catalog.Schema, x.database.ID, name))
	}
}

// ownerNamed returns the role that is to own something new, which is the current one unless spec names another.
func (x *execution) ownerNamed(spec *pg.RoleSpec) (catalog.ID, error) {
	if spec == nil {
		return x.settings.Role, nil
	}
	role, err := x.editor().Role(spec)
	if err != nil {
		return 0, err
	}
	return role.ID, x.editor().NeedMembership(role)
}

func reservedSchemaName(name string) error {
	return pgerr.New(pgerr.ReservedName, "unacceptable schema name %q", name).
		Detailf("The name is reserved for system schemas.")
}

func (x *execution) createDatabase(stmt *pg.CreatedbStmt) (string, error) {
	const tag = "CREATE DATABASE"
	var spec *pg.RoleSpec
	others := slices.DeleteFunc(slices.Clone(stmt.Options), func(n *pg.Node) bool {
		option := n.GetDefElem()
		value := option.Arg.GetString_().GetSval()
		if option.Defname == "owner" && value != "" {
			spec = &pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CSTRING, Rolename: value}
		}
		return option.Defname == "owner" || slices.Contains(everyDatabase[option.Defname], strings.ToLower(value))
	})
	owner, err := x.ownerNamed(spec)
	switch err = cmp.Or(x.mayChangeDatabases(tag, others), err); {
	case err != nil:
		return "", err
	case !x.actor().IsSuperuser() && !x.actor().Account().CreateDB:
		return "", pgerr.New(pgerr.InsufficientPrivilege, "permission denied to create database")
	case x.catalog.Find(catalog.Root, stmt.Dbname) != nil:
		return "", pgerr.New(pgerr.DuplicateDatabase, "database %q already exists", stmt.Dbname)
	}
	x.block.Define(x.engine.newDatabase(stmt.Dbname, owner))
	return tag, nil
}

// everyDatabase has the options of CREATE DATABASE that say what is true anyway.
var everyDatabase = map[string][]string{"encoding": {"utf8", "utf-8"}, "template": {"template0", "template1"}}

func (x *execution) dropDatabase(stmt *pg.DropdbStmt) (string, error) {
	const tag = "DROP DATABASE"
	database := x.catalog.Find(catalog.Root, stmt.Dbname)
	switch err := x.mayChangeDatabases(tag, stmt.Options); {
	case err != nil:
		return "", err
	case database == nil:
		return tag, x.skipIf(stmt.MissingOk, pgerr.New(pgerr.InvalidCatalogName, "database %q does not exist", stmt.Dbname))
	case !x.actor().Owns(database):
		return "", x.actor().NeedOwner(database)
	case database.ID == x.database.ID:
		return "", pgerr.New(pgerr.ObjectInUse, "cannot drop the currently open database")
	}
	// Committing under the lock keeps a session from connecting in between.
	x.engine.mu.Lock()
	defer x.engine.mu.Unlock()
	if x.engine.sessions[database.ID] > 0 {
		return "", pgerr.New(pgerr.ObjectInUse, "database %q is being accessed by other users", stmt.Dbname)
	}
	if _, err := x.drop(catalog.Database, []*catalog.Object{database}, true); err != nil {
		return "", err
	}
	return tag, x.commit(x.ctx)
}

func (x *execution) mayChangeDatabases(command string, options []*pg.Node) error {
	if x.block.explicit {
		return pgerr.New(pgerr.ActiveTransaction, "%s cannot run inside a transaction block", command)
	}
	if len(options) > 0 {
		option := options[0].GetDefElem()
		return pgerr.Unsupported("the option %q of %s", option.Defname, command).At(option.Location)
	}
	return x.mayWrite(command)
}
