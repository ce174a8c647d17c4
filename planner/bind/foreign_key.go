package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// ForeignKeyClause is FOREIGN KEY or REFERENCES, as written.
type ForeignKeyClause struct{ constraint }

// ForeignKeyClauses returns those of a table and of its columns. They are bound last, since one may refer to its own
// table.
func ForeignKeyClauses(stmt *pg.CreateStmt) (clauses []ForeignKeyClause) {
	for _, c := range constraintsOf(stmt) {
		if c.Contype == pg.ConstrType_CONSTR_FOREIGN {
			clauses = append(clauses, ForeignKeyClause{c})
		}
	}
	return clauses
}

// withTiming returns a column's REFERENCES with the DEFERRABLE and the like that follow it, which the parser leaves as
// constraints of their own, and the constraints after those.
func withTiming(references *pg.Constraint, rest []*pg.Node) (*pg.Constraint, []*pg.Node) {
	c, refused := proto.Clone(references).(*pg.Constraint), false
	for ; len(rest) > 0; rest = rest[1:] {
		switch rest[0].GetConstraint().Contype {
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE:
			c.Deferrable = true
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE:
			c.Deferrable, refused = false, true
		case pg.ConstrType_CONSTR_ATTR_DEFERRED:
			c.Deferrable, c.Initdeferred = !refused, true
		case pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
			c.Initdeferred = false
		default:
			return c, rest
		}
	}
	return c, nil
}

// Bind returns the foreign key, with no identifier, and with no name unless one was written.
func (c ForeignKeyClause) Bind(in *catalog.Catalog, child, parent *catalog.Object) (r catalog.Reference, err error) {
	r = catalog.Reference{Child: child, Parent: parent, ForeignKey: catalog.ForeignKey{
		Name: c.Conname, To: parent.ID, MatchFull: c.FkMatchtype == "f", NotValid: c.SkipValidation,
		OnDelete: catalog.Action(c.FkDelAction), OnUpdate: catalog.Action(c.FkUpdAction),
		Deferrable: c.Deferrable, InitiallyDeferred: c.Initdeferred,
	}}
	if c.Initdeferred && !c.Deferrable {
		return r, pgerr.New(pgerr.SyntaxError, "constraint declared INITIALLY DEFERRED must be DEFERRABLE").At(c.Location)
	}
	if err := mayRefer(in, child, parent); err != nil {
		return r, at(err, c.Pktable.Location)
	}
	if r.Columns, err = referenceColumns(child, c.columns); err != nil {
		return r, err
	}
	if r.Cleared, err = referenceColumns(child, words(c.FkDelSetCols)); err != nil {
		return r, err
	}
	if r.Key, r.Places, err = referencedKey(in, parent, words(c.PkAttrs)); err != nil {
		return r, err
	}
	if r.Index = r.Key.Store.ID; len(r.Columns) != len(r.Places) {
		return r, pgerr.New(pgerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	return r, at(checkActions(r), c.Location)
}

func mayRefer(in *catalog.Catalog, child, parent *catalog.Object) error {
	switch temporary := in.IsTemporary(child); {
	case parent.Kind != catalog.Table:
		return pgerr.New(pgerr.WrongObjectType, "referenced relation %q is not a table", parent.Name)
	case temporary && !in.IsTemporary(parent):
		return pgerr.New(pgerr.InvalidTableDefinition, "constraints on temporary tables may reference only temporary tables")
	case !temporary && in.IsTemporary(parent):
		return pgerr.New(pgerr.InvalidTableDefinition, "constraints on permanent tables may reference only permanent tables")
	case parent.OnCommit == catalog.DeleteRows && child.OnCommit == "":
		return pgerr.New(pgerr.FeatureNotSupported, "unsupported ON COMMIT and foreign key combination").
			Detailf("Table %q references %q, but they do not have the same ON COMMIT setting.", child.Name, parent.Name)
	case parent.IsDerived():
		return ErrFedParent
	case parent.Watermark != nil:
		return pgerr.Unsupported("a foreign key to a table with a watermark").
			Detailf("It can reject a row as late, or forget it, after others have come to refer to it.").Hintf(orphansHint)
	}
	return nil
}

const orphansHint = "A materialized view with NOT EXISTS can list the rows that refer to nothing."

// ErrFedParent refuses a foreign key to a table with a connector.
var ErrFedParent = pgerr.Unsupported("a foreign key to a table with a connector").
	Detailf("Nothing can refuse the changes that come from there.").Hintf(orphansHint)

func referenceColumns(table *catalog.Object, names []string) (positions []int, _ error) {
	for _, name := range names {
		position, ok := table.ColumnNamed(name)
		if !ok {
			return nil, pgerr.New(pgerr.UndefinedColumn, "column %q referenced in foreign key constraint does not exist", name).
				Suggest(name, table.ColumnNames())
		}
		positions = append(positions, position)
	}
	return positions, nil
}

// referencedKey returns the key that has just some columns, or else the primary key, and their places in it.
func referencedKey(in *catalog.Catalog, parent *catalog.Object, names []string) (catalog.UniqueKey, []int, error) {
	columns, err := referenceColumns(parent, names)
	switch {
	case err != nil:
		return catalog.UniqueKey{}, nil, err
	case columns == nil && parent.KeyName == "":
		return catalog.UniqueKey{}, nil,
			pgerr.New(pgerr.UndefinedObject, "there is no primary key for referenced table %q", parent.Name)
	case columns == nil:
		columns = parent.Layout.Key
	case len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns):
		return catalog.UniqueKey{}, nil,
			pgerr.New(pgerr.InvalidForeignKey, "foreign key referenced-columns list must not contain duplicates")
	}
	for _, key := range in.UniqueKeys(parent) {
		places := make([]int, len(columns))
		for i, position := range columns {
			places[i] = slices.Index(key.Columns, position)
		}
		if len(key.Columns) == len(columns) && !slices.Contains(places, -1) {
			return key, places, nil
		}
	}
	return catalog.UniqueKey{}, nil, pgerr.New(pgerr.InvalidForeignKey,
		"there is no unique constraint matching given keys for referenced table %q", parent.Name)
}

func checkActions(r catalog.Reference) error {
	for _, position := range r.Cleared {
		if !slices.Contains(r.Columns, position) {
			return pgerr.New(pgerr.InvalidColumnReference,
				"column %q referenced in ON DELETE SET action must be part of foreign key", r.Child.Columns[position].Name)
		}
	}
	const invalid = "invalid ON %s action for foreign key constraint containing generated column"
	generated := slices.ContainsFunc(r.Columns, func(position int) bool {
		return r.Child.Columns[position].Generated != nil
	})
	switch {
	case generated && r.OnUpdate.Writes():
		return pgerr.New(pgerr.SyntaxError, invalid, "UPDATE")
	case generated && r.OnDelete.Writes() && r.OnDelete != catalog.Cascade:
		return pgerr.New(pgerr.SyntaxError, invalid, "DELETE")
	case r.Child.TimedOnArrival() && slices.Contains(r.Columns, r.Child.Watermark.Column):
		return pgerr.Unsupported("a foreign key on a proctime() column with a watermark").
			Detailf("A row that commits behind the watermark has its time moved up.")
	case r.OnDelete.Writes() || r.OnUpdate.Writes():
		return MayRemove(r.Child, "CASCADE, SET NULL or SET DEFAULT")
	}
	return nil
}

// CheckComparable fails unless each column of a foreign key can be compared with the one that it refers to.
func CheckComparable(r catalog.Reference) error {
	for i, position := range r.ParentColumns() {
		from, to := r.Child.Columns[r.Columns[i]], r.Parent.Columns[position]
		switch a, b := from.Type.Kind, to.Type.Kind; {
		case !refersTo(a, b):
			return pgerr.New(pgerr.DatatypeMismatch, "foreign key constraint %q cannot be implemented", r.Name).
				Detailf("Key columns %q and %q are of incompatible types: %s and %s.", from.Name, to.Name, a, b)
		case a != b && (a == types.TimestamptzKind || b == types.TimestamptzKind):
			return pgerr.Unsupported("a foreign key between %s and %s", a, b).
				Detailf("Whether two values are equal would depend on each session's time zone.")
		}
	}
	return nil
}

// families are the kinds that PostgreSQL's indexes compare with each other, in either direction.
var families = [][]types.Kind{
	{types.Int2, types.Int4, types.Int8},
	{types.Float4, types.Float8},
	{types.Text, types.Varchar},
	{types.DateKind, types.TimestampKind, types.TimestamptzKind},
}

func refersTo(from, to types.Kind) bool {
	return from == to || !from.IsArray() && canCast(from, to, kernel.Implicit) ||
		slices.ContainsFunc(families, func(f []types.Kind) bool { return slices.Contains(f, from) && slices.Contains(f, to) })
}

// RowAfter returns the columns that ON DELETE or ON UPDATE gives a row of the child. They read that row and, on its
// right, the new values of the key that it refers to.
func (b *Binder) RowAfter(r catalog.Reference, deleted bool) (row []*expr.Expr, err error) {
	for position, c := range r.Child.Columns {
		row = append(row, expr.Ref(position, c.Type))
	}
	action, columns, keys := r.OnUpdate, r.Columns, r.ParentColumns()
	if deleted {
		action = r.OnDelete
	}
	if deleted && r.Cleared != nil {
		columns = r.Cleared
	}
	for i, position := range columns {
		switch column := r.Child.Columns[position]; action {
		case catalog.SetNull:
			row[position] = expr.Null(column.Type)
		case catalog.SetDefault:
			row[position] = defaultOf(column)
		default:
			value, refusal := b.assign(expr.Ref(len(row)+i, r.Parent.Columns[keys[i]].Type), column.Column)
			row[position], err = value, cmp.Or(err, refusal)
		}
	}
	return row, err
}
