package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) createSchema(stmt *pg.CreateSchemaStmt) (string, error) {
	const tag = "CREATE SCHEMA"
	switch err := x.mayWrite(tag); {
	case err != nil:
		return "", err
	case stmt.Authrole != nil || len(stmt.SchemaElts) > 0:
		return "", pgerr.Unsupported("CREATE SCHEMA with AUTHORIZATION or with objects")
	case isSystemSchema(stmt.Schemaname):
		return "", reservedSchemaName(stmt.Schemaname)
	case x.catalog.Find(x.database.ID, stmt.Schemaname) != nil:
		return tag, x.skipIf(stmt.IfNotExists, pgerr.New(pgerr.DuplicateSchema, "schema %q already exists", stmt.Schemaname))
	}
	x.block.Define(
		catalog.Change{Added: []*catalog.Object{x.engine.newObject(catalog.Schema, x.database.ID, stmt.Schemaname)}},
	)
	return tag, nil
}

func reservedSchemaName(name string) error {
	return pgerr.New(pgerr.ReservedName, "unacceptable schema name %q", name).
		Detailf("The name is reserved for system schemas.")
}

func (x *execution) createDatabase(stmt *pg.CreatedbStmt) (string, error) {
	const tag = "CREATE DATABASE"
	switch err := x.mayChangeDatabases(tag, stmt.Options); {
	case err != nil:
		return "", err
	case x.catalog.Find(catalog.Root, stmt.Dbname) != nil:
		return "", pgerr.New(pgerr.DuplicateDatabase, "database %q already exists", stmt.Dbname)
	}
	x.block.Define(x.engine.newDatabase(stmt.Dbname))
	return tag, nil
}

func (x *execution) dropDatabase(stmt *pg.DropdbStmt) (string, error) {
	const tag = "DROP DATABASE"
	database := x.catalog.Find(catalog.Root, stmt.Dbname)
	switch err := x.mayChangeDatabases(tag, stmt.Options); {
	case err != nil:
		return "", err
	case database == nil:
		return tag, x.skipIf(stmt.MissingOk, pgerr.New(pgerr.InvalidCatalogName, "database %q does not exist", stmt.Dbname))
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
