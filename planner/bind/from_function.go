package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// functionItem binds a function in FROM, or several under ROWS FROM, which run in step.
func (s *site) functionItem(item *pg.RangeFunction) (input, error) {
	if item.Coldeflist != nil && len(item.Functions) == 1 {
		return s.recordItem(item)
	}
	expand, t := &logical.Expand{Input: logical.Unit()}, table{}
	scalars := logical.Extend(expand.Input, s.ids)
	calls, err := functionsOf(item)
	if err != nil {
		return input{}, err
	}
	if len(calls) == 1 {
		if in, windows, err := s.windowItem(item, calls[0].GetFuncCall()); windows || err != nil {
			return in, err
		}
		if in, defined, err := s.definedItem(item, calls[0].GetFuncCall()); defined || err != nil {
			return in, err
		}
	}
	for _, n := range calls {
		name, _ := defaultName(n)
		t.name = cmp.Or(t.name, name)
		columns, unnamed, err := s.functionColumns(n, name, expand, scalars)
		if err != nil {
			return input{}, at(err, locationOf(n))
		}
		if unnamed && item.Alias != nil && len(calls) == 1 {
			columns[0].Name = item.Alias.Aliasname
		}
		t.columns = append(t.columns, columns...)
	}
	var node logical.Node = expand
	if item.Ordinality {
		expand.Ordinality = new(s.ids.New("ordinality", types.Int8.Type()))
		if len(expand.Calls) == 0 {
			*expand.Ordinality = scalars.Add("ordinality", expr.Literal(int64(1)))
		}
		t.columns = append(t.columns, *expand.Ordinality)
	}
	if len(expand.Calls) == 0 {
		node = scalars.Node()
	} else if len(expand.Calls) < len(calls) {
		return input{}, pgerr.Unsupported("ROWS FROM with functions that return sets and others that do not")
	}
	t.lone = len(t.columns) == 1
	return aliased(node, t, item.Alias)
}

// functionsOf returns the calls of an item. To unnest several arrays is to unnest each.
func functionsOf(item *pg.RangeFunction) (calls []*pg.Node, _ error) {
	for _, function := range item.Functions {
		n := function.GetList().Items[0]
		if item.Coldeflist != nil || function.GetList().Items[1].GetList() != nil {
			return nil, pgerr.Unsupported("a column definition list").At(locationOf(n))
		}
		call := n.GetFuncCall()
		if name, _ := defaultName(n); call == nil || name != "unnest" || len(call.Args) < 2 {
			calls = append(calls, n)
			continue
		}
		for _, arg := range call.Args {
			calls = append(calls, pg.MakeFuncCallNode(call.Funcname, []*pg.Node{arg}, call.Location))
		}
	}
	return calls, nil
}

// functionColumns binds one call in FROM, and reports whether it has a lone column with no name of its own.
func (s *site) functionColumns(
	n *pg.Node,
	name string,
	expand *logical.Expand,
	scalars *logical.Extension,
) (_ []logical.Column, unnamed bool, _ error) {
	written := n.GetFuncCall()
	if written == nil || !functions.IsSet(name) {
		value, err := s.expr(n)
		if err == nil {
			value, err = s.settle(value)
		}
		if err != nil {
			return nil, false, err
		}
		return []logical.Column{scalars.Add(name, value)}, true, nil
	}
	args, err := s.exprs(written.Args)
	if err != nil {
		return nil, false, err
	}
	call, err := s.resolveSet(name, args)
	if err != nil {
		return nil, false, err
	}
	expand.Calls = append(expand.Calls, call)
	return slices.Clone(call.Output), call.Func.Columns[0].Name == "", nil
}

// recordFunctions gives the set, if any, whose objects each function that takes a column definition list reads.
var recordFunctions = map[string]struct {
	kind     types.Kind
	elements string
}{
	"json_to_record": {types.JSONKind, ""}, "json_to_recordset": {types.JSONKind, "json_array_elements"},
	"jsonb_to_record": {types.JSONBKind, ""}, "jsonb_to_recordset": {types.JSONBKind, "jsonb_array_elements"},
}

// recordItem binds a function that reads JSON objects into the columns that its item defines.
func (s *site) recordItem(item *pg.RangeFunction) (input, error) {
	call := item.Functions[0].GetList().Items[0].GetFuncCall()
	name, _ := defaultName(item.Functions[0].GetList().Items[0])
	f, ok := recordFunctions[name]
	if !ok || len(call.GetArgs()) != 1 || item.Ordinality {
		return input{}, pgerr.Unsupported("a column definition list here").At(call.GetLocation()).
			Hintf("It can follow json_to_record, json_to_recordset or their jsonb forms.")
	}
	object, err := s.expr(call.Args[0])
	if err == nil {
		object, err = s.coerce(object, f.kind.Type(), kernel.Implicit)
	}
	if err != nil {
		return input{}, at(err, call.Location)
	}
	d := draft{node: logical.Unit()}
	if f.elements != "" {
		elements, err := s.resolveSet(f.elements, []*expr.Expr{object})
		if err != nil {
			return input{}, err
		}
		d.node, object = &logical.Expand{Input: d.node, Calls: []logical.SetCall{elements}}, elements.Output[0].Ref()
	}
	for _, n := range item.Coldeflist {
		column := n.GetColumnDef()
		value, err := s.member(object, column)
		if err != nil {
			return input{}, at(err, column.Location)
		}
		d.targets = append(d.targets, target{column.Colname, value, column.Location})
	}
	r, err := s.project(d)
	if err != nil {
		return input{}, err
	}
	return aliased(r.node, table{name: name, columns: r.columns}, item.Alias)
}

// member reads a column from a JSON object. A JSON null is NULL, even in a column of JSON.
func (b *Binder) member(object *expr.Expr, column *pg.ColumnDef) (*expr.Expr, error) {
	t, err := b.declaredType(column.TypeName)
	if err != nil {
		return nil, err
	}
	if _, isArray := t.Kind.Element(); isArray {
		return nil, pgerr.Unsupported("an array in a column definition list").Hintf("Define the column as jsonb.")
	}
	text, err := b.operator("->>", object, expr.Literal(column.Colname))
	if err != nil {
		return nil, err
	}
	if t.Kind.IsString() || t.Kind == types.Char {
		return b.coerce(text, t, kernel.Assignment)
	}
	if t.Kind != types.JSONKind && t.Kind != types.JSONBKind {
		return b.coerce(text, t, kernel.Explicit)
	}
	document, err := b.operator("->", object, expr.Literal(column.Colname))
	if err == nil {
		document, err = b.coerce(document, t, kernel.Explicit)
	}
	return expr.Choose(t, expr.Test(expr.IsNull, text), expr.Null(t), document), err
}
