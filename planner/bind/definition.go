package bind

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	maxNesting = 200
	// maxInlinings stops a chain of functions that each call the last twice from doubling the plan without end.
	maxInlinings = 10000
)

// inlining is what a statement has made of plain views and functions. Both are stored as their SQL, which
// is bound anew into each statement that names them.
type inlining struct {
	// open lists the definitions being bound, outermost first, and count all there have been.
	open  []*catalog.Object
	count int
	// parsed holds the statement of each definition that has been inlined.
	parsed map[*catalog.Object]any
	views  map[catalog.ID]*logical.Ref
	// uses is what the text being bound names itself.
	uses []catalog.Use
	// stored lists the tables and materialized views that it reads, on whose columns and keys it may rely, and the
	// types on whose labels it may.
	stored []*catalog.Object
	// call is set while the body of a function is bound.
	call *invocation
}

func (b *Binder) use(o *catalog.Object) {
	known := slices.ContainsFunc(b.inlining.uses, func(u catalog.Use) bool { return u.ID == o.ID })
	if o.Kind != catalog.System && !known {
		b.inlining.uses = append(b.inlining.uses, b.names.Use(o))
	}
	if o.Kind == catalog.View || o.Kind == catalog.Table || o.Kind == catalog.Type {
		b.inlining.stored = append(b.inlining.stored, o)
	}
}

// named returns those of the stored relations that the text being bound names itself.
func (in *inlining) named() []*catalog.Object {
	return slices.DeleteFunc(slices.Clone(in.stored), func(o *catalog.Object) bool {
		return !slices.ContainsFunc(in.uses, func(u catalog.Use) bool { return u.ID == o.ID })
	})
}

// asUsed gives a relation, whose plan has some columns, the name and the columns that it is known by. One that is gone
// is NULL: nothing depends on it, or it could not have gone.
func (b *Binder) asUsed(o *catalog.Object, node logical.Node, all []logical.Column) (logical.Node, table) {
	use := b.names.Use(o)
	if slices.ContainsFunc(use.Columns, func(c catalog.UsedColumn) bool { return c.Position == catalog.Gone }) {
		padded := &logical.Project{Input: node}
		for _, c := range use.Columns {
			value := expr.Null(c.Type)
			if c.Position != catalog.Gone {
				value = all[c.Position].Ref()
			}
			padded.Exprs, padded.Output = append(padded.Exprs, value), append(padded.Output, b.ids.New(c.Name, c.Type))
		}
		return padded, table{schema: use.Schema, name: use.Name, columns: padded.Output}
	}
	t := table{schema: use.Schema, name: use.Name, columns: make([]logical.Column, len(use.Columns))}
	for i, c := range use.Columns {
		t.columns[i] = all[c.Position]
		t.columns[i].Name = c.Name
	}
	return node, t
}

// NoteUses gives a relation with a stored plan what its statement has named and inlined.
func (b *Binder) NoteUses(relation *catalog.Object) error {
	relation.Uses, relation.Inlined = b.inlining.uses, b.inlining.stored
	if relation.Kind == catalog.Table {
		// Its types show in its columns and expressions, and so go when those do.
		relation.Uses = slices.DeleteFunc(slices.Clone(relation.Uses), func(use catalog.Use) bool {
			return slices.ContainsFunc(relation.Inlined, func(o *catalog.Object) bool { return o.ID == use.ID && o.Enum != nil })
		})
	}
	for definition := range b.inlining.parsed {
		if relation.Kind == catalog.Table || relation.Kind == catalog.Source {
			// DROP FUNCTION ... CASCADE would have to take the expression away and leave the relation.
			return pgerr.Unsupported("a user-defined function in the definition of a %s", relation.Kind)
		}
		relation.Inlined = append(relation.Inlined, definition)
	}
	return nil
}

// reopen calls bind on the statement of a stored definition, under the names and time zone of its creation.
func (b *Binder) reopen(definition *catalog.Object, bind func(stmt any) error) error {
	if err := b.inlining.admit(definition); err != nil {
		return err
	}
	stmt, err := b.inlining.parse(definition)
	if err != nil {
		return inside(definition, err)
	}
	zone, err := types.LoadZone(definition.Zone)
	if err != nil {
		return err
	}
	defer func(outer Binder) {
		b.names, b.zone, b.ctes, b.outer = outer.names, outer.zone, outer.ctes, outer.outer
		b.inlining.open, b.inlining.uses, b.inlining.call = outer.inlining.open, outer.inlining.uses, outer.inlining.call
	}(*b)
	b.names, b.zone, b.ctes, b.outer = b.names.Within(definition), zone, nil, nil
	b.inlining.open, b.inlining.uses, b.inlining.call = append(b.inlining.open, definition), nil, nil
	return inside(definition, bind(stmt))
}

// inside takes from an error its position, which is in a text that the client did not send.
func inside(definition *catalog.Object, err error) error {
	if err == nil {
		return nil
	}
	moved := *pgerr.From(err)
	if moved.Position = 0; moved.Where == "" {
		moved.Where = definition.String()
	}
	return &moved
}

func (in *inlining) admit(definition *catalog.Object) error {
	isOpen := slices.ContainsFunc(in.open, func(o *catalog.Object) bool { return o.ID == definition.ID })
	switch {
	case isOpen && definition.Kind == catalog.Function:
		return pgerr.Unsupported("a recursive function").Detailf("The %s would call itself.", definition).
			Hintf("Use WITH RECURSIVE in its body.")
	case isOpen:
		return pgerr.New(pgerr.InvalidObjectDefinition, "infinite recursion detected in rules for relation %q",
			definition.Name)
	case len(in.open) >= maxNesting:
		return pgerr.New(pgerr.StatementTooComplex, "views and functions are nested more than %d deep", maxNesting)
	}
	return in.spend()
}

func (in *inlining) spend() error {
	if in.count++; in.count > maxInlinings {
		return pgerr.New(pgerr.StatementTooComplex, "views and functions are expanded more than %d times", maxInlinings)
	}
	return nil
}

func (in *inlining) parse(definition *catalog.Object) (any, error) {
	if in.parsed == nil {
		in.parsed, in.views = map[*catalog.Object]any{}, map[catalog.ID]*logical.Ref{}
	}
	if in.parsed[definition] == nil {
		statements, err := parser.Parse(definition.SQL)
		if err != nil {
			return nil, err
		}
		in.parsed[definition] = statements[0].Node
	}
	return in.parsed[definition], nil
}
