package system

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	sqlsystem "github.com/millrace-db/millrace/sql/functions/system"
)

func (s Subject) printer(pretty bool) spell.Printer {
	return spell.Printer{Catalog: s.Catalog, Path: s.Session.Schemas(true), Zone: s.Zone, Pretty: pretty}
}

// Expression implements sqlsystem.Catalog.
func (s Subject) Expression(node string, pretty bool) (string, error) {
	var oid OID
	var i uint
	relationOf := func(form string) *catalog.Object {
		if _, err := fmt.Sscanf(node, form, &oid, &i); err != nil {
			return nil
		}
		return s.directory().Object(oid)
	}
	if o := relationOf(defaultNode); o != nil && i < uint(len(o.Columns)) {
		return s.printer(pretty).Default(o, int(i)), nil
	}
	if o := relationOf(checkNode); o != nil && i < uint(len(o.Checks)) {
		return s.printer(pretty).Expr(o.Checks[i].Condition, o), nil
	}
	return "", kernel.ErrNull
}

// ConstraintDefinition implements sqlsystem.Catalog.
func (s Subject) ConstraintDefinition(oid OID, pretty bool) (string, error) {
	switch c, ok := s.constraintWith(oid); {
	case !ok:
		return "", kernel.ErrNull
	case c.check != nil:
		return s.printer(pretty).Check(c.table, *c.check), nil
	case c.reference != nil:
		return s.printer(pretty).ForeignKey(*c.reference), nil
	default:
		key := catalog.UniqueKey{Name: c.name, Indexing: c.key.Indexing, Store: c.key.Object}
		return s.printer(pretty).Key(c.table, key), nil
	}
}

// IndexDefinition implements sqlsystem.Catalog.
func (s Subject) IndexDefinition(oid OID, column int32, pretty bool) (string, error) {
	switch c, ok := s.directory().Class(oid); {
	case !ok || c.kind() != "i":
		return "", kernel.ErrNull
	case column != 0:
		return s.printer(pretty).IndexColumn(c.Object, int(column)), nil
	default:
		return s.printer(pretty).Index(c.Object), nil
	}
}

// ViewDefinition implements sqlsystem.Catalog.
func (s Subject) ViewDefinition(oid OID, pretty bool) (string, error) {
	view := s.directory().Object(oid)
	if view == nil || !hasRule(view) {
		return "", kernel.ErrNull
	}
	query, err := s.printer(pretty).Query(view)
	return " " + query + ";", err
}

// RuleDefinition implements sqlsystem.Catalog.
func (s Subject) RuleDefinition(oid OID, pretty bool) (string, error) {
	query, err := s.ViewDefinition(oid-rules, pretty)
	if err != nil {
		return "", err
	}
	name := s.printer(pretty).Name(s.directory().Object(oid - rules))
	return "CREATE RULE \"_RETURN\" AS\n    ON SELECT TO " + name + " DO INSTEAD " + query, nil
}

// FunctionText implements sqlsystem.Catalog.
func (s Subject) FunctionText(oid OID, part sqlsystem.FunctionPart) (string, error) {
	p, ok := s.directory().Procedure(oid)
	switch {
	case !ok:
		return "", kernel.ErrNull
	case p.Object == nil:
		return builtinText(p, part)
	}
	printer := s.printer(false)
	switch part {
	case sqlsystem.WholeFunction:
		return printer.Function(p.Object)
	case sqlsystem.FunctionIdentity:
		return printer.IdentityArguments(p.Object), nil
	case sqlsystem.FunctionResult:
		return printer.Result(p.Object), nil
	}
	routine, err := printer.Routine(p.Object)
	switch {
	case part == sqlsystem.FunctionArguments:
		return routine.Arguments, err
	case routine.Quoted:
		return "", kernel.ErrNull
	}
	return routine.Body, err
}

const builtinForm = "CREATE OR REPLACE FUNCTION %s.%s(%s)\n RETURNS %s\n LANGUAGE internal\nAS $$%[2]s$$\n"

var modeWords = map[string]string{"v": "VARIADIC ", "o": "OUT "}

func builtinText(p Procedure, part sqlsystem.FunctionPart) (string, error) {
	var parameters []string
	for _, parameter := range p.parameters() {
		declared := strings.TrimSpace(parameter.name + " " + typeName(parameter.kind))
		parameters = append(parameters, modeWords[parameter.mode]+declared)
	}
	arguments, result := strings.Join(parameters, ", "), choose(p.isSet, "SETOF ", "")+typeName(p.resultKind())
	switch part {
	case sqlsystem.WholeFunction:
		return fmt.Sprintf(builtinForm, registered().byID[catalog.ID(p.Schema())].Name, p.Name, arguments, result), nil
	case sqlsystem.FunctionResult:
		return result, nil
	case sqlsystem.FunctionBody:
		return "", kernel.ErrNull
	}
	return arguments, nil
}
