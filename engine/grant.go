package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/access"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// planAccess plans a statement about roles or privileges, and reports whether it is one.
func (p *planning) planAccess(node any, kind catalog.Kind) (plan, bool) {
	switch stmt := node.(type) {
	case *parser.Grant:
		return p.planAccess(stmt.Node, catalog.Kind(stmt.Kind))
	case *pg.CreateRoleStmt:
		return editing("CREATE ROLE", func(x *execution) error { return x.editor().CreateRole(stmt) }), true
	case *pg.AlterRoleStmt:
		return editing("ALTER ROLE", func(x *execution) error { return x.editor().AlterRole(stmt) }), true
	case *pg.AlterRoleSetStmt:
		return editing("ALTER ROLE", func(x *execution) error { return x.setForRole(stmt) }), true
	case *pg.AlterDatabaseSetStmt:
		return editing("ALTER DATABASE", func(x *execution) error { return x.setForDatabase(stmt) }), true
	case *pg.DropRoleStmt:
		return editing("DROP ROLE", func(x *execution) error { return x.editor().DropRoles(stmt) }), true
	case *pg.GrantRoleStmt:
		return editing(grantTag(stmt.IsGrant)+" ROLE", func(x *execution) error { return x.editor().GrantRoles(stmt) }), true
	case *pg.GrantStmt:
		return editing(grantTag(stmt.IsGrant), func(x *execution) error { return x.grant(stmt, kind) }), true
	case *pg.AlterDefaultPrivilegesStmt:
		return editing("ALTER DEFAULT PRIVILEGES", func(x *execution) error { return x.alterDefaults(stmt, kind) }), true
	case *pg.AlterOwnerStmt:
		return command(stmt, (*execution).alterOwner), true
	case *pg.ReassignOwnedStmt:
		return editing("REASSIGN OWNED", func(x *execution) error { return x.editor().Reassign(stmt, x.ownDatabase()) }), true
	case *pg.DropOwnedStmt:
		return editing("DROP OWNED", func(x *execution) error { return x.dropOwned(stmt) }), true
	}
	return plan{}, false
}

func editing(tag string, edit func(*execution) error) plan {
	return plan{run: func(x *execution) (string, error) {
		if err := x.mayWrite(tag); err != nil {
			return "", err
		}
		return tag, edit(x)
	}}
}

func grantTag(grants bool) string {
	if grants {
		return "GRANT"
	}
	return "REVOKE"
}

// accessSession is an execution as package access sees it.
type accessSession struct{ *execution }

func (x *execution) editor() access.Editor { return access.Editor{Session: accessSession{x}} }

func (s accessSession) Catalog() *catalog.Catalog { return s.catalog }
func (s accessSession) NewID() catalog.ID         { return s.engine.lastID.Add(1) }
func (s accessSession) Notice(n *pgerr.Error)     { s.notice(n) }
func (s accessSession) Warn(w *pgerr.Error)       { s.warn(w) }

func (s accessSession) Roles() (login, session, current catalog.ID) {
	return s.login, s.settings.SessionRole, s.settings.Role
}

func (s accessSession) Define(change catalog.Change) error { return s.apply(change) }

// grantedKind returns the kind of object that a GRANT names, which is own if the statement was not PostgreSQL's.
func (x *execution) grantedKind(stmt *pg.GrantStmt, own catalog.Kind) (catalog.Kind, error) {
	kind := cmp.Or(own, kindsOfSubject[stmt.Objtype])
	if stmt.Objtype == pg.ObjectType_OBJECT_ROUTINE {
		kind = catalog.Function
	}
	if kind == "" {
		return "", pgerr.Unsupported("a privilege on this kind of object").At(x.statement.Offset)
	}
	return kind, nil
}

func (x *execution) grant(stmt *pg.GrantStmt, own catalog.Kind) error {
	kind, err := x.grantedKind(stmt, own)
	if err != nil {
		return err
	}
	find := x.grantedObject
	if stmt.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA {
		find = x.grantedInSchema
	}
	var objects []*catalog.Object
	for _, n := range stmt.Objects {
		found, err := find(n, kind)
		if err != nil {
			return err
		}
		objects = append(objects, found...)
	}
	return x.editor().Grant(stmt, objects)
}

func (x *execution) grantedObject(n *pg.Node, kind catalog.Kind) ([]*catalog.Object, error) {
	s := subject{kind: kind, name: n.GetRangeVar(), written: n.GetObjectWithArgs(), lenient: kind == catalog.Table}
	if n.GetList() != nil {
		s.name = bind.RelationName(n.GetList().Items)
	} else if n.GetString_() != nil {
		s.name = &pg.RangeVar{Relname: n.GetString_().Sval, Location: -1}
	}
	o, err := x.locate(s)
	if err == nil && o.Kind == catalog.Index {
		err = pgerr.New(pgerr.WrongObjectType, "%q is an index", o.Name)
	}
	return []*catalog.Object{o}, err
}

// grantedInSchema counts among tables all that has their privileges.
func (x *execution) grantedInSchema(n *pg.Node, kind catalog.Kind) ([]*catalog.Object, error) {
	schema, err := x.schemaNamed(n.GetString_().GetSval())
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(x.catalog.Children(schema.ID), func(o *catalog.Object) bool {
		return o.Feeds != 0 || o.Kind != kind && (kind != catalog.Table || o.Kind.Privileges() != kind.Privileges())
	}), x.actor().Need(schema, catalog.Usage)
}

func (x *execution) alterDefaults(stmt *pg.AlterDefaultPrivilegesStmt, own catalog.Kind) error {
	kind, err := x.grantedKind(stmt.Action, own)
	if err != nil {
		return err
	}
	var holders []*catalog.Object
	for _, n := range stmt.Options {
		if option := n.GetDefElem(); option.Defname == "schemas" {
			for _, name := range option.Arg.GetList().GetItems() {
				schema, err := x.schemaNamed(name.GetString_().GetSval())
				if err != nil {
					return err
				}
				holders = append(holders, schema)
			}
		}
	}
	if holders == nil {
		holders = append(holders, x.ownDatabase())
	}
	return x.editor().AlterDefaults(stmt, kind, holders)
}

func (x *execution) alterOwner(stmt *pg.AlterOwnerStmt) (string, error) {
	s, err := x.subjectOf(stmt.ObjectType, stmt.Relation, stmt.Object)
	if err != nil {
		return "", err
	}
	return x.give(s, stmt.Newowner)
}

func (x *execution) give(s subject, owner *pg.RoleSpec) (string, error) {
	return x.alterSubject(s, func(o *catalog.Object) error { return x.editor().Give(o, owner) })
}

func (x *execution) dropOwned(stmt *pg.DropOwnedStmt) error {
	owned, err := x.editor().Disown(stmt, x.ownDatabase())
	if err == nil && owned != nil {
		_, err = x.drop(owned[0].Kind, owned, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
	}
	return err
}
