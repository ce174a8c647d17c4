package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var serialKinds = map[string]types.Kind{
	"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4,
	"bigserial": types.Int8, "serial8": types.Int8,
}

// serialKind returns the kind of integer that a serial type stands for.
func serialKind(n *pg.TypeName) (kind types.Kind, ok bool) {
	if names := words(n.GetNames()); len(names) == 1 && !n.PctType && !n.Setof {
		kind, ok = serialKinds[names[0]]
	}
	return kind, ok
}

// columnType is declaredType for a table's column, which may be serial.
func (b *Binder) columnType(n *pg.TypeName) (types.Type, error) {
	kind, serial := serialKind(n)
	switch {
	case !serial:
		return b.declaredType(n)
	case n.ArrayBounds != nil:
		return types.Type{}, pgerr.New(pgerr.FeatureNotSupported, "array of serial is not implemented").At(n.Location)
	case n.Typmods != nil:
		return types.Type{}, pgerr.New(pgerr.SyntaxError, "type modifier is not allowed for type %q", kind).At(n.Location)
	}
	return kind.Type(), nil
}

// valueClauses names the clauses that give a column its value, of which it may have one, in the order of messages.
var valueClauses = []struct {
	kind           pg.ConstrType
	name, repeated string
}{
	{pg.ConstrType_CONSTR_DEFAULT, "default", "multiple default values specified"},
	{pg.ConstrType_CONSTR_IDENTITY, "identity", "multiple identity specifications"},
	{pg.ConstrType_CONSTR_GENERATED, "generation expression", "multiple generation clauses specified"},
}

// checkValueClauses refuses a column that is given its value in two ways. A serial type counts as a default.
func checkValueClauses(table *catalog.Object, definition *pg.ColumnDef) error {
	earlier := -1
	if _, serial := serialKind(definition.TypeName); serial {
		earlier = 0
	}
	for _, n := range definition.Constraints {
		for i, clause := range valueClauses {
			if clause.kind != n.GetConstraint().Contype {
				continue
			}
			if earlier < 0 {
				earlier = i
				continue
			}
			problem := clause.repeated
			if i != earlier {
				problem = "both " + valueClauses[min(i, earlier)].name + " and " + valueClauses[max(i, earlier)].name + " specified"
			}
			return pgerr.New(pgerr.SyntaxError, "%s for column %q of table %q", problem, definition.Colname, table.Name).
				At(locationOf(n))
		}
	}
	return nil
}

func setIdentity(column *catalog.Column, c *pg.Constraint) error {
	if column.NotNull, column.Identity = true, catalog.ByDefault; c.GeneratedWhen == "a" {
		column.Identity = catalog.Always
	}
	if !column.Type.Kind.IsInteger() {
		return invalidOption("identity column type must be smallint, integer, or bigint")
	}
	return nil
}

// ColumnSequence is the sequence that a serial or identity column needs.
type ColumnSequence struct {
	// Name is nil unless SEQUENCE NAME gives one.
	Name *pg.RangeVar
	*catalog.Sequencing
}

// ColumnSequences returns the sequences that the columns of a bound table need.
func ColumnSequences(stmt *pg.CreateStmt, table *catalog.Object) (needed []ColumnSequence, _ error) {
	for _, element := range stmt.TableElts {
		definition := element.GetColumnDef()
		_, numbered := serialKind(definition.GetTypeName())
		var options []*pg.Node
		for _, n := range definition.GetConstraints() {
			if c := n.GetConstraint(); c.Contype == pg.ConstrType_CONSTR_IDENTITY {
				numbered, options = true, c.Options
			}
		}
		if numbered {
			position, _ := table.ColumnNamed(definition.Colname)
			s, err := columnSequence(table, position, options)
			if err != nil {
				return nil, at(err, definition.Location)
			}
			needed = append(needed, s)
		}
	}
	return needed, nil
}

func columnSequence(table *catalog.Object, position int, list []*pg.Node) (s ColumnSequence, _ error) {
	options, err := readSequenceOptions(list)
	switch {
	case err != nil:
		return s, err
	case options["as"] != nil:
		return s, errRedundantOption.At(options["as"].Location)
	case options["owned_by"] != nil:
		return s, pgerr.Unsupported("OWNED BY on an identity column").At(options["owned_by"].Location)
	case options["sequence_name"] != nil:
		s.Name = RelationName(options["sequence_name"].Arg.GetList().GetItems())
	}
	s.Sequencing, err = options.Define(table.Columns[position].Type.Kind)
	s.Table, s.Column = table.ID, position
	return s, err
}

// DrawFrom makes a sequence's next value a column's default.
func (b *Binder) DrawFrom(sequence *catalog.Object, column *catalog.Column) error {
	next, err := b.function("nextval", expr.Literal(int64(sequence.ID)))
	if err == nil {
		column.Default, err = b.assign(next, column.Column)
	}
	return err
}
