package catalog

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/external"
	"github.com/millrace-db/millrace/sql/types"
)

// Use is an object that a definition names, as it was then. Its SQL is read under these names for ever, whatever is
// renamed, and sees no column that has been added since.
type Use struct {
	ID      ID           `json:"id"`
	Schema  string       `json:"schema"`
	Name    string       `json:"name"`
	Columns []UsedColumn `json:"seen,omitempty"`
}

// UsedColumn is a column that a definition could see.
type UsedColumn struct {
	types.Column
	// Position is where the relation has it now, or Gone.
	Position int `json:"position"`
}

// Gone is the position of a column that a relation no longer has.
const Gone = -1

// UseOf returns the use of an object in a schema, as it is now.
func UseOf(o *Object, schema string) Use {
	use := Use{ID: o.ID, Schema: schema, Name: o.Name}
	for position, c := range o.Columns {
		if !c.Hidden && o.Kind != Function {
			use.Columns = append(use.Columns, UsedColumn{c.Column, position})
		}
	}
	return use
}

// Moved returns the use after the relation's columns have gone to other positions.
func (u Use) Moved(to []int) Use {
	u.Columns = slices.Clone(u.Columns)
	for i, c := range u.Columns {
		if c.Position != Gone {
			u.Columns[i].Position = to[c.Position]
		}
	}
	return u
}

// Routine is how a function is called. The object's Columns are its result: one with no name, unless it
// returns a TABLE.
type Routine struct {
	Arguments []Argument `json:"arguments,omitempty"`
	Set       bool       `json:"set,omitempty"`
	// Definer runs the body with the rights of the owner.
	Definer bool `json:"definer,omitempty"`
	Strict  bool `json:"strict,omitempty"`
	// Code is nil if the body is SQL.
	Code *external.Code `json:"code,omitempty"`
}

// IsAggregate reports whether the function is one.
func (r *Routine) IsAggregate() bool { return r.Code != nil && r.Code.Aggregates }

// Keyword returns the object's kind as CREATE and DROP spell it.
func (o *Object) Keyword() string {
	if o.Routine != nil && o.Routine.IsAggregate() {
		return "AGGREGATE"
	}
	return strings.ToUpper(string(o.Kind))
}

// Link lets plans call a function whose body is not SQL, for as long as the object or a copy of it is held.
func (o *Object) Link() {
	if o.Routine == nil || o.Routine.Code == nil {
		return
	}
	head := external.Head{Columns: o.Visible(), Set: o.Routine.Set, Strict: o.Routine.Strict}
	for _, argument := range o.Routine.Arguments {
		head.Args = append(head.Args, argument.Kind)
	}
	o.Routine.Code.Link(head)
}

// Argument is an argument of a function. An optional one has a default in the function's SQL.
type Argument struct {
	Name     string     `json:"name,omitempty"`
	Kind     types.Kind `json:"kind"`
	Optional bool       `json:"optional,omitempty"`
}

// Signature returns the kinds of the arguments in parentheses, or nothing if r is nil.
func (r *Routine) Signature() string { return r.spell(types.Kind.String) }

// Identity tells overloads apart. Unlike Signature, it is the same whatever their types are called.
func (r *Routine) Identity() string { return r.spell(types.Kind.Name) }

func (r *Routine) spell(nameOf func(types.Kind) string) string {
	if r == nil {
		return ""
	}
	kinds := make([]string, len(r.Arguments))
	for i, argument := range r.Arguments {
		kinds[i] = nameOf(argument.Kind)
	}
	return "(" + strings.Join(kinds, ",") + ")"
}

// Functions returns the overloads of a name in a schema. The caller must not change the list.
func (c *Catalog) Functions(schema ID, text string) []*Object {
	return c.functions[name{parent: schema, text: text}]
}

// Namesake returns the object whose name, and signature if it is a function, o would take, or nil.
func (c *Catalog) Namesake(o *Object) *Object { return c.names[o.name()] }

func (o *Object) name() name {
	if o.Feeds != 0 {
		return name{parent: o.Feeds}
	}
	if o.Kind.HasOwnNames() {
		return name{o.Parent, o.Name, string(o.Kind)}
	}
	return name{o.Parent, o.Name, o.Routine.Identity()}
}

func groupFunctions(objects map[ID]*Object) map[name][]*Object {
	functions := map[name][]*Object{}
	for _, o := range objects {
		if overloaded := (name{parent: o.Parent, text: o.Name}); o.Kind == Function {
			functions[overloaded] = append(functions[overloaded], o)
		}
	}
	return functions
}

// Needs lists what o cannot exist without: what its definition names, then what it reads, then its parent.
func (o *Object) Needs() []ID {
	needs := make([]ID, 0, len(o.Uses)+len(o.Inputs)+1)
	for _, use := range o.Uses {
		needs = append(needs, use.ID)
	}
	needs = append(append(append(needs, o.Types()...), o.Connector.needs()...), o.Remote.needs()...)
	if o.Sequencing != nil && o.Sequencing.Table != Root {
		needs = append(needs, o.Sequencing.Table)
	}
	return append(append(needs, o.Inputs...), o.Parent)
}

// Mentions reports whether a definition names or reads an object itself.
func (o *Object) Mentions(id ID) bool {
	return slices.Contains(o.Inputs, id) || slices.ContainsFunc(o.Uses, func(u Use) bool { return u.ID == id })
}

// InOrder returns some objects in the order given, except that each comes after those of them that it needs. That is
// the order of creation, until a definition is replaced by one that uses something newer.
func InOrder(objects []*Object) []*Object {
	waiting := make(map[ID]*Object, len(objects))
	for _, o := range objects {
		waiting[o.ID] = o
	}
	ordered := make([]*Object, 0, len(objects))
	var place func(ID)
	place = func(id ID) {
		if o := waiting[id]; o != nil {
			delete(waiting, id)
			for _, need := range o.Needs() {
				place(need)
			}
			ordered = append(ordered, o)
		}
	}
	for _, o := range objects {
		place(o.ID)
	}
	return ordered
}
