package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxLabelLength is PostgreSQL's limit, in bytes.
const maxLabelLength = 63

func (x *execution) createEnum(stmt *pg.CreateEnumStmt) (string, error) {
	const tag = "CREATE TYPE"
	o, err := x.newDefinition(tag, catalog.Type, bind.DottedName(stmt.TypeName, -1))
	if err != nil {
		return "", err
	}
	if x.catalog.Namesake(o) != nil {
		return "", catalog.DuplicateType(o.Name)
	}
	o.Enum = &catalog.Enum{Kind: types.NewEnumKind(uint32(o.ID))}
	for place, n := range stmt.Vals {
		label := n.GetString_().GetSval()
		if err := checkLabel(label); err != nil {
			return "", err
		}
		if o.Enum.Place(label) >= 0 {
			return "", pgerr.New(pgerr.UniqueViolation,
				`duplicate key value violates unique constraint "pg_enum_typid_label_index"`).
				Detailf("Key (enumtypid, enumlabel)=(%d, %s) already exists.", o.ID, label)
		}
		o.Enum = o.Enum.With(place, label, x.engine.lastID.Add(1))
	}
	// No other transaction has the kind, so none can see that this is early.
	catalog.PublishEnums([]*catalog.Object{o})
	return tag, x.add(o)
}

func checkLabel(label string) error {
	if len(label) > maxLabelLength {
		return pgerr.New(pgerr.InvalidName, `invalid enum label "%s"`, label).
			Detailf("Labels must be %d bytes or less.", maxLabelLength)
	}
	return nil
}

func (x *execution) alterEnum(stmt *pg.AlterEnumStmt) (string, error) {
	s := subject{kind: catalog.Type, name: bind.DottedName(stmt.TypeName, -1)}
	return x.alterSubject(s, func(o *catalog.Object) error {
		if err := checkLabel(stmt.NewVal); err != nil {
			return err
		}
		labels, renames := parser.LabelsIn(x.statement.Text)
		if renames {
			return x.renameLabel(o, stmt.OldVal, stmt.NewVal)
		}
		return x.addLabel(o, stmt, labels > 1)
	})
}

func (x *execution) addLabel(o *catalog.Object, stmt *pg.AlterEnumStmt, hasNeighbour bool) error {
	if o.Enum.Place(stmt.NewVal) >= 0 {
		return x.skipIf(stmt.SkipIfNewValExists, duplicateLabel(stmt.NewVal))
	}
	place := len(o.Enum.Members)
	if hasNeighbour {
		if place = o.Enum.Place(stmt.NewValNeighbor); place < 0 {
			return undefinedLabel(stmt.NewValNeighbor)
		}
		if stmt.NewValIsAfter {
			place++
		}
	}
	return x.amend(o, func(o *catalog.Object) { o.Enum = o.Enum.With(place, stmt.NewVal, x.engine.lastID.Add(1)) })
}

func duplicateLabel(label string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateObject, `enum label "%s" already exists`, label)
}

func undefinedLabel(label string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `"%s" is not an existing enum label`, label)
}
