package catalog

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Enum is what CREATE TYPE ... AS ENUM declares.
type Enum struct {
	Kind types.Kind `json:"kind"`
	// Members are in the type's order.
	Members []Member `json:"members"`
	// Relabelled lists all that depended on the type when a label was last renamed. It matters only until that commits.
	Relabelled []ID `json:"-"`
}

// Member is a value of an enum type, with what pg_enum says of it.
type Member struct {
	Value types.Enum `json:"value"`
	OID   ID         `json:"oid"`
	Order float32    `json:"order"`
}

// Place returns the index of the member with a label, or −1.
func (e *Enum) Place(label string) int {
	return slices.IndexFunc(e.Members, func(m Member) bool { return m.Value.Label() == label })
}

// With returns the type with another member, at an index. Its Order is chosen as in PostgreSQL.
func (e Enum) With(place int, label string, oid ID) *Enum {
	var before, after Member
	if place > 0 {
		before = e.Members[place-1]
	}
	order := before.Order + 1
	if place < len(e.Members) {
		after = e.Members[place]
		if order = (before.Order + after.Order) / 2; place == 0 {
			order = after.Order - 1
		}
	}
	added := Member{types.EnumBetween(before.Value, after.Value, label), oid, order}
	e.Members = slices.Insert(slices.Clone(e.Members), place, added)
	if before.Value != "" && order == before.Order || after.Value != "" && order == after.Order {
		for i := range e.Members {
			e.Members[i].Order = float32(i + 1)
		}
	}
	return &e
}

// EnumValues returns the version of an enum type that o is.
func (o *Object) EnumValues() *types.EnumValues {
	all := make([]types.Enum, len(o.Enum.Members))
	for i, m := range o.Enum.Members {
		all[i] = m.Value
	}
	return types.NewEnumValues(o.Name, all)
}

// PublishEnums makes sources and views read labels by those of some objects that are enum types.
func PublishEnums(objects []*Object) {
	for _, o := range objects {
		if o.Enum != nil {
			o.Enum.Kind.Publish(o.EnumValues())
		}
	}
}

// TypesIn returns the defined types that an expression, which may be nil, has anywhere in it.
func TypesIn(e *expr.Expr) (ids []ID) {
	if e != nil {
		e.Contains(func(node *expr.Expr) bool {
			ids = appendTypes(ids, node.Type)
			return false
		})
	}
	return ids
}

func appendTypes(ids []ID, t types.Type) []ID {
	if t.Kind.IsDefined() {
		return append(ids, t.Kind.TypeID())
	}
	for _, field := range t.Fields.Columns() {
		ids = appendTypes(ids, field.Type)
	}
	return ids
}

// Types returns the defined types of an object's columns, arguments and stored expressions. Those that only its
// query names are among its Uses.
func (o *Object) Types() (ids []ID) {
	if o.Kind == Index {
		return nil // It follows its relation.
	}
	for _, c := range o.Columns {
		ids = append(append(appendTypes(ids, c.Type), TypesIn(c.Default)...), TypesIn(c.Generated)...)
	}
	for _, check := range o.Checks {
		ids = append(ids, TypesIn(check.Condition)...)
	}
	if o.Watermark != nil {
		ids = append(ids, TypesIn(o.Watermark.Expr)...)
	}
	if o.Routine != nil {
		for _, argument := range o.Routine.Arguments {
			ids = appendTypes(ids, argument.Kind.Type())
		}
	}
	return ids
}

// checkTypes fails if a change has given a type and a relation one name, or has renamed a label that something new
// knows by the old name.
func (c *Catalog) checkTypes(ch Change) error {
	for _, o := range ch.Defined() {
		relation := c.Find(o.Parent, o.Name)
		switch {
		case relation == nil || relation.Kind == Index || c.FindNamed(Type, o.Parent, o.Name) == nil:
		case o == relation:
			return DuplicateType(o.Name).Hintf("A relation has an associated type of the same name, " +
				"so you must use a name that doesn't conflict with any existing type.")
		case o.Kind == Type && relation.Kind != Sequence:
			return DuplicateType(o.Name)
		}
	}
	for _, a := range ch.Altered {
		if a.To.Enum == nil || a.To.Revision == a.From.Revision {
			continue
		}
		for _, o := range c.Dependents(a.To) {
			if !slices.Contains(a.To.Enum.Relabelled, o.ID) && !slices.Contains(ch.Added, o) {
				return Conflict("%s came to depend on %s", o, a.To)
			}
		}
	}
	return nil
}

// DuplicateType returns the error of a name that a type has.
func DuplicateType(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateObject, "type %q already exists", name)
}
