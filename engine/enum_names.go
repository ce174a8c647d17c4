package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Type implements bind.Names.
func (n names) Type(name *pg.RangeVar) (*catalog.Object, error) {
	schemas, err := n.schemasFor(name)
	switch {
	case err != nil:
		return nil, err
	case len(schemas) == 0 && name.Schemaname != "" && !isSystemSchema(name.Schemaname):
		return nil, pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", name.Schemaname)
	}
	for _, schema := range schemas {
		if o := n.catalog.FindNamed(catalog.Type, schema.ID, name.Relname); o != nil {
			return o, nil
		}
	}
	return nil, undefinedType(name).
		Suggest(name.Relname, n.namesIn(schemas, func(k catalog.Kind) bool { return k == catalog.Type }))
}

func undefinedType(name *pg.RangeVar) *pgerr.Error {
	written := strings.TrimPrefix(name.Schemaname+"."+name.Relname, ".")
	return pgerr.New(pgerr.UndefinedObject, "type %q does not exist", written)
}

// typeToChange is Type for ALTER, DROP and COMMENT, which must not pass over a built-in type.
func (n names) typeToChange(name *pg.RangeVar) (*catalog.Object, error) {
	if _, builtin := types.KindNamed(name.Relname); builtin && bind.IsBuiltinType(name) {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied: %q is a built-in type", name.Relname)
	}
	return n.Type(name)
}

// TypeName implements bind.Names.
func (n names) TypeName(k types.Kind) string {
	return typeName(n.catalog, k, func(o *catalog.Object) bool {
		found, _ := n.typeToChange(&pg.RangeVar{Relname: o.Name})
		return found == o
	})
}

func typeName(c *catalog.Catalog, k types.Kind, isOnPath func(*catalog.Object) bool) string {
	if !k.IsDefined() || c.Object(k.TypeID()) == nil {
		return k.String()
	}
	o := c.Object(k.TypeID())
	name := parser.QuoteIdentifier(o.Name)
	if !isOnPath(o) {
		name = parser.QuoteIdentifier(c.Object(o.Parent).Name) + "." + name
	}
	if k.IsArray() {
		name += "[]"
	}
	return name
}

// EnumValues implements enum.Session.
func (n names) EnumValues(k types.Kind) *types.EnumValues { return enumValues(n.catalog, k) }

func enumValues(c *catalog.Catalog, k types.Kind) *types.EnumValues {
	o, published := c.Object(k.TypeID()), k.Published()
	isSame := func(m catalog.Member, value types.Enum) bool { return m.Value == value }
	if o == nil || o.Name == published.Name && slices.EqualFunc(o.Enum.Members, published.All, isSame) {
		return published
	}
	return o.EnumValues()
}

// CheckEnumValue implements enum.Session. A checker commits nothing, so it cannot tell.
func (n names) CheckEnumValue(k types.Kind, value types.Enum) error {
	if _, committed := k.Published().Find(value); committed || n.checker() != nil {
		return nil
	}
	return pgerr.New(pgerr.UnsafeNewEnumValueUsage, `unsafe use of new value "%s" of enum type %s`, value.Label(),
		n.EnumValues(k).Name).Hintf("New enum values must be committed before they can be used.")
}

// relabelled returns a statement's arguments under the labels that it knows. They were read before it began.
func (n names) relabelled(args []*batch.Vector) []*batch.Vector {
	for i, arg := range args {
		if arg.Kind.IsDefined() && !arg.IsNull(0) {
			value := batch.NewBuilder(arg.Kind, 1)
			value.Commit(n.EnumValues(arg.Kind).AppendRelabelled(value.Buffer(), arg.Datum(0)))
			args = slices.Clone(args)
			args[i] = value.Finish()
		}
	}
	return args
}

// DefinedKind returns the enum type, or the array of one, that a client means by an OID.
func (s *Session) DefinedKind(oid uint32) (types.Kind, bool) {
	now, err := s.now(parser.Statement{})
	if err != nil {
		now = s.engine.clock.Now() // for the statement to fail as it would with any other parameter
	}
	defer now.Release()
	for _, o := range now.Catalog.Dependents(s.database) {
		if o.Enum == nil {
			continue
		}
		for _, k := range []types.Kind{o.Enum.Kind, types.ArrayOf(o.Enum.Kind)} {
			if k.OID() == oid {
				return k, true
			}
		}
	}
	return types.Unknown, false
}
