package catalog

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/types"
)

// Use is an object that a definition names.
type Use struct {
	ID ID `json:"id"`
	// Columns is how many the object had then. A plain view can gain more, which the definition never sees.
	Columns int `json:"columns,omitempty"`
}

// Routine is how a function is called. The object's Columns are its result: one with no name, unless it
// returns a TABLE.
type Routine struct {
	Arguments []Argument `json:"arguments,omitempty"`
	Set       bool       `json:"set,omitempty"`
	Strict    bool       `json:"strict,omitempty"`
}

// Argument is an argument of a function. An optional one has a default in the function's SQL.
type Argument struct {
	Name     string     `json:"name,omitempty"`
	Kind     types.Kind `json:"kind"`
	Optional bool       `json:"optional,omitempty"`
}

// Signature returns the kinds of the arguments in parentheses, or nothing if r is nil.
func (r *Routine) Signature() string {
	if r == nil {
		return ""
	}
	kinds := make([]string, len(r.Arguments))
	for i, argument := range r.Arguments {
		kinds[i] = argument.Kind.String()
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
	return name{o.Parent, o.Name, o.Routine.Signature()}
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
	needs = append(needs, o.Connector.needs()...)
	if o.Sequencing != nil && o.Sequencing.Table != Root {
		needs = append(needs, o.Sequencing.Table)
	}
	return append(append(needs, o.Inputs...), o.Parent)
}

// PlannedFrom returns the objects whose stored plans hold a copy of a plain view or function.
func (c *Catalog) PlannedFrom(definition *Object) []*Object {
	return slices.DeleteFunc(c.Dependents(definition), func(o *Object) bool { return o.Plan == nil })
}

func (o *Object) meansSameAs(other *Object) bool {
	return o.SQL == other.SQL && o.Zone == other.Zone && slices.Equal(o.Uses, other.Uses)
}
