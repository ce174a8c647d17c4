package engine

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// renameLabel is RENAME VALUE. A value holds its label, so each table that has the type is written anew. Nothing else
// that stores values can be, since it may have made text of them or sent them out.
func (x *execution) renameLabel(old *catalog.Object, label, newLabel string) error {
	place := old.Enum.Place(label)
	switch {
	case place < 0:
		return undefinedLabel(label)
	case old.Enum.Place(newLabel) >= 0:
		return duplicateLabel(newLabel)
	}
	tables, err := x.lockTablesWith([]*catalog.Object{old}, func(*catalog.Object) bool { return true })
	if err != nil {
		return err
	}
	if err := x.releaseTypes([]*catalog.Object{old}); err != nil {
		return err
	}
	dependents, enum := x.catalog.Dependents(old), *old.Enum
	enum.Members, enum.Relabelled = slices.Clone(enum.Members), nil
	enum.Members[place].Value = enum.Members[place].Value.Renamed(newLabel)
	for _, o := range dependents {
		enum.Relabelled = append(enum.Relabelled, o.ID)
	}
	if err := x.amend(old, func(o *catalog.Object) { o.Enum, o.Revision = &enum, x.engine.lastID.Add(1) }); err != nil {
		return err
	}
	for _, o := range dependents {
		if reason := x.whyKeepsLabel(o, old); reason != "" {
			return pgerr.New(pgerr.FeatureNotSupported, "cannot rename a value of %s because %s %s", old, o, reason).
				Hintf("Drop it, rename the value and create it again, or add a new value instead.")
		}
	}
	for _, id := range tables {
		if err := x.relabelTable(x.catalog.Object(id)); err != nil {
			return err
		}
	}
	return nil
}

// lockTablesWith locks those ordinary tables that have one of some types and are wanted, and returns them.
func (x *execution) lockTablesWith(enums []*catalog.Object, wanted func(*catalog.Object) bool) ([]catalog.ID, error) {
	var locked []catalog.ID
	for {
		all := x.catalog.All()
		i := slices.IndexFunc(all, func(o *catalog.Object) bool {
			return o.Kind == catalog.Table && !o.IsDerived() && !slices.Contains(locked, o.ID) &&
				firstOf(enums, o.Types()) != nil && wanted(o)
		})
		if i < 0 {
			return slices.DeleteFunc(locked, func(id catalog.ID) bool { return x.catalog.Object(id) == nil }), nil
		}
		if err := x.block.LockTable(x.ctx, all[i], locks.AccessExclusive, txn.Wait); err != nil {
			return nil, err
		}
		if err := x.catchUpDefinitions(); err != nil {
			return nil, err
		}
		locked = append(locked, all[i].ID)
	}
}

// releaseTypes lets the transaction change or drop types to which objects were bound. When those are added or
// replaced, that would otherwise be taken for another transaction's doing.
func (x *execution) releaseTypes(enums []*catalog.Object) error {
	isReleased := func(o *catalog.Object) bool { return firstOf(enums, []catalog.ID{o.ID}) != nil }
	for _, o := range x.catalog.All() {
		if !slices.ContainsFunc(o.Inlined, isReleased) {
			continue
		}
		if err := x.amend(o, func(o *catalog.Object) {
			o.Inlined = slices.DeleteFunc(slices.Clone(o.Inlined), isReleased)
		}); err != nil {
			return err
		}
	}
	return nil
}

// firstOf returns the first of some types that is among ids, or nil.
func firstOf(enums []*catalog.Object, ids []catalog.ID) *catalog.Object {
	if i := slices.IndexFunc(enums, func(o *catalog.Object) bool { return slices.Contains(ids, o.ID) }); i >= 0 {
		return enums[i]
	}
	return nil
}

// whyKeepsLabel says why a dependent of a type cannot follow the renaming of a label, if it cannot.
func (x *execution) whyKeepsLabel(o, enum *catalog.Object) string {
	const names, uses = "names it", "uses the type"
	switch {
	case o.Kind == catalog.PlainView:
		if _, err := x.planning(x.catalog, x.statement).QueryOf(o); err != nil {
			return names
		}
	case o.Kind == catalog.Function:
		if err := x.planning(x.catalog, x.statement).CheckFunction(o); err != nil {
			return names
		}
	case o.Kind == catalog.Source || o.Kind == catalog.Table && (o.IsDerived() || o.Watermark != nil):
		if slices.Contains(o.Types(), enum.ID) {
			return uses
		}
	case o.Kind == catalog.Table:
		for _, c := range o.Columns {
			if c.Generated != nil && readsLabel(c.Generated, enum) {
				return "generates column " + c.Name + " from the labels"
			}
		}
	case o.Kind == catalog.View || o.Kind == catalog.Sink:
		if slices.Contains(o.Needs(), enum.ID) || bytes.Contains(o.Plan, []byte(enum.Enum.Kind.Name())) {
			return uses
		}
	}
	return ""
}

// readsLabel reports whether an expression does more with a type's values than compare them and pass them on.
func readsLabel(e *expr.Expr, enum *catalog.Object) bool {
	hasType := func(e *expr.Expr) bool { return e.Type.Kind.IsDefined() && e.Type.Kind.TypeID() == enum.ID }
	return e.Contains(func(node *expr.Expr) bool {
		return !hasType(node) && node.Type.Kind != types.Bool && slices.ContainsFunc(node.Args, hasType)
	})
}

// relabelTable gives a table's rows, and the constants in its definition, the labels that the transaction knows.
func (x *execution) relabelTable(old *catalog.Object) (err error) {
	// A check that waits has its values under the old label, and would find no row with those.
	if err := x.block.RefuseIfDeferred(old, "rewrite"); err != nil {
		return err
	}
	relabel := func(e *expr.Expr) *expr.Expr {
		if e == nil {
			return nil
		}
		return e.Replace(func(node *expr.Expr) *expr.Expr {
			if node.Op != expr.Constant || !node.Type.Kind.IsDefined() || err != nil {
				return nil
			}
			value, failure := expr.Scalar(x.env, bind.Relabelled(node))
			if err = failure; err != nil {
				return nil
			}
			return expr.ConstantOf(value, node.Type)
		})
	}
	table := *old
	table.Columns, table.Checks = slices.Clone(old.Columns), slices.Clone(old.Checks)
	for i, c := range old.Columns {
		table.Columns[i].Default, table.Columns[i].Generated = relabel(c.Default), relabel(c.Generated)
	}
	for i, check := range old.Checks {
		table.Checks[i].Condition = relabel(check.Condition)
	}
	if err != nil {
		return err
	}
	return x.reshape(old, &table, nil)
}
