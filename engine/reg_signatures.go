package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// This file has the input and output of regtype, regproc and regprocedure.

var bareSelect = &pg.SelectStmt{LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}

// parseTypes reads a list of types as a statement would have it.
func parseTypes(text string) ([]*pg.TypeName, error) {
	const before, after = "PREPARE p (", "\n) AS SELECT"
	statements, err := parser.Parse(before + text + after)
	if err == nil && len(statements) == 1 && !strings.Contains(text, "--") {
		// A text that closes the list itself leaves more than the bare SELECT.
		if prepare, ok := statements[0].Node.(*pg.PrepareStmt); ok && proto.Equal(prepare.Query.GetSelectStmt(), bareSelect) {
			listed := make([]*pg.TypeName, len(prepare.Argtypes))
			for i, n := range prepare.Argtypes {
				listed[i] = n.GetTypeName()
				listed[i].Location = -1
			}
			return listed, nil
		}
	}
	return nil, invalidTypeName(text)
}

func invalidTypeName(text string) error {
	return pgerr.New(pgerr.SyntaxError, `invalid type name "%s"`, text)
}

func (n names) typeOIDNamed(text string) (system.OID, error) {
	listed, err := parseTypes(text)
	if err != nil || len(listed) != 1 {
		return 0, invalidTypeName(text)
	}
	return n.typeOID(listed[0])
}

func (n names) typeOID(t *pg.TypeName) (system.OID, error) {
	written := bind.RelationName(t.Names)
	if written.Catalogname != "" && written.Catalogname != n.database.Name {
		return 0, errOtherDatabase
	}
	name := dottedName{written.Schemaname, written.Relname}
	places, err := n.placesFor(name)
	if err != nil {
		return 0, err
	}
	for _, schema := range places {
		kind, ok := n.kindIn(schema, name.name)
		if ok && t.ArrayBounds != nil {
			kind = types.ArrayOf(kind)
		}
		if ok && kind.OID() != 0 {
			return kind.OID(), nil
		}
		if oid, ok := n.kindlessTypeIn(schema, name.name); ok && t.ArrayBounds == nil {
			return oid, nil
		}
	}
	return 0, undefinedType(written)
}

// kindIn returns the kind that pg_type lists under a name in a schema.
func (n names) kindIn(schema, name string) (types.Kind, bool) {
	if schema == system.PGCatalog {
		kind, ok := types.KindNamed(name)
		return kind, ok || name == types.Unknown.Name()
	}
	parent := n.catalog.Find(n.database.ID, schema)
	if parent == nil {
		return types.Unknown, false
	}
	if o := n.catalog.FindNamed(catalog.Type, parent.ID, name); o != nil {
		return o.Enum.Kind, true
	}
	if o := n.catalog.FindNamed(catalog.Type, parent.ID, strings.TrimPrefix(name, "_")); o != nil {
		return types.ArrayOf(o.Enum.Kind), true
	}
	return types.Unknown, false
}

// kindlessTypeIn returns the OID of a pseudo-type, or of the type of a relation's rows.
func (n names) kindlessTypeIn(schema, name string) (system.OID, bool) {
	for oid, pseudo := range functions.PseudoTypes {
		if pseudo == name && schema == system.PGCatalog {
			return oid, true
		}
	}
	class, ok := n.oids().ClassNamed(schema, name)
	if !ok || class.PrimaryKey {
		return 0, false
	}
	oid := system.RowTypeOID(class.Object)
	return oid, n.oids().RowTypeOf(oid) != nil
}

func (n names) typeText(oid system.OID) string {
	if kind, ok := types.KindWithOID(oid); ok && oid != 0 {
		return kind.String()
	}
	if name, ok := functions.PseudoTypes[oid]; ok {
		return parser.QuoteIdentifier(name)
	}
	if o := n.oids().ObjectOfKind(types.ElementOID(oid), catalog.Type); o != nil {
		if oid == system.OIDOf(o) {
			return n.TypeName(o.Enum.Kind)
		}
		return n.TypeName(types.ArrayOf(o.Enum.Kind))
	}
	if relation := n.oids().RowTypeOf(oid); relation != nil {
		return n.classText(system.OIDOf(relation))
	}
	return ""
}

// proceduresNamed returns the overloads that a name can mean, without those that an earlier schema hides.
func (n names) proceduresNamed(name dottedName) (found []system.Procedure, _ error) {
	places, err := n.placesFor(name)
	for _, schema := range places {
		for _, p := range n.oids().ProceduresNamed(schema, name.name) {
			if !slices.ContainsFunc(found, func(q system.Procedure) bool { return slices.Equal(p.Arguments, q.Arguments) }) {
				found = append(found, p)
			}
		}
	}
	return found, err
}

func (n names) soleProcedureNamed(name dottedName, text string) (system.OID, error) {
	switch found, err := n.proceduresNamed(name); {
	case err != nil:
		return 0, err
	case len(found) == 0:
		return 0, pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, text)
	case len(found) > 1:
		return 0, pgerr.New(pgerr.AmbiguousFunction, `more than one function named "%s"`, text)
	default:
		return found[0].OID, nil
	}
}

func (n names) overloadNamed(text string) (system.OID, error) {
	name, arguments, err := n.splitSignature(text)
	if err != nil {
		return 0, err
	}
	found, err := n.proceduresNamed(name)
	if err != nil {
		return 0, err
	}
	hasOID := func(k types.Kind, oid system.OID) bool { return functions.DeclaredOID(k) == oid }
	for _, p := range found {
		if slices.EqualFunc(p.Arguments, arguments, hasOID) {
			return p.OID, nil
		}
	}
	return 0, pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, text)
}

func (n names) splitSignature(text string) (name dottedName, arguments []system.OID, err error) {
	_, rest, _ := types.CutDottedName(text)
	list, opened := strings.CutPrefix(rest, "(")
	list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
	switch {
	case !opened:
		return name, nil, pgerr.New(pgerr.InvalidTextRepresentation, "expected a left parenthesis")
	case !closed:
		return name, nil, pgerr.New(pgerr.InvalidTextRepresentation, "expected a right parenthesis")
	}
	if name, err = n.splitName(strings.TrimSuffix(text, rest)); err != nil || strings.TrimSpace(list) == "" {
		return name, nil, err
	}
	listed, err := parseTypes(list)
	arguments = make([]system.OID, len(listed))
	for i := 0; i < len(listed) && err == nil; i++ {
		arguments[i], err = n.typeOID(listed[i])
	}
	return name, arguments, err
}

func (n names) procedureText(oid system.OID, withArguments bool) string {
	p, ok := n.oids().Procedure(oid)
	if !ok {
		return ""
	}
	name := dottedName{n.oids().Object(p.Schema()).Name, p.Name}
	visible, _ := n.proceduresNamed(dottedName{name: p.Name}) // only a name with a schema can fail
	isVisible := slices.ContainsFunc(visible, func(q system.Procedure) bool { return q.OID == oid })
	if !withArguments {
		return name.sql(isVisible && len(visible) == 1)
	}
	arguments := make([]string, len(p.Arguments))
	for i, kind := range p.Arguments {
		arguments[i] = n.typeText(functions.DeclaredOID(kind))
	}
	return name.sql(isVisible) + "(" + strings.Join(arguments, ",") + ")"
}
