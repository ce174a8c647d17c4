package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const commentTag = "COMMENT"

func (x *execution) commentOnOwn(stmt *parser.Comment) (string, error) {
	return x.commentOn(subject{kind: catalog.Kind(stmt.Kind), name: stmt.Name}, "", stmt.Text)
}

func (x *execution) comment(stmt *pg.CommentStmt) (string, error) {
	if stmt.Objtype == pg.ObjectType_OBJECT_TABCONSTRAINT {
		return commentTag, x.commentOnConstraint(stmt.Object.GetList().GetItems(), stmt.Comment)
	}
	if stmt.Objtype != pg.ObjectType_OBJECT_COLUMN {
		s, err := x.subjectOf(stmt.Objtype, nil, stmt.Object)
		if err != nil {
			return "", err
		}
		return x.commentOn(s, "", stmt.Comment)
	}
	parts := stmt.Object.GetList().GetItems()
	last := len(parts) - 1
	if last == 0 {
		return "", pgerr.New(pgerr.SyntaxError, "column name must be qualified")
	}
	relation := subject{kind: catalog.Table, name: bind.RelationName(parts[:last]), lenient: true}
	return x.commentOn(relation, parts[last].GetString_().GetSval(), stmt.Comment)
}

// commentOn sets the comment of a column or, if none is named, of the subject itself.
func (x *execution) commentOn(s subject, column, text string) (string, error) {
	if err := x.mayWrite(commentTag); err != nil {
		return "", err
	}
	o, err := x.find(s)
	if err != nil {
		return "", err
	}
	if column == "" {
		return commentTag, x.amend(o, func(o *catalog.Object) { o.Comment = text })
	}
	position, err := columnNamed(o, column)
	if err != nil {
		return "", err
	}
	return commentTag, x.amend(o, func(o *catalog.Object) {
		o.Columns = slices.Clone(o.Columns)
		o.Columns[position].Comment = text
	})
}

// commentOnConstraint takes the name of the table, and then that of the constraint.
func (x *execution) commentOnConstraint(parts []*pg.Node, text string) error {
	last := len(parts) - 1
	table, err := x.find(subject{kind: catalog.Table, name: bind.RelationName(parts[:last])})
	if err = cmp.Or(x.mayWrite(commentTag), err); err != nil {
		return err
	}
	name := parts[last].GetString_().GetSval()
	check, index := x.constraintNamed(table, name)
	switch foreign := table.ForeignKeyNamed(name); {
	case name == table.KeyName:
		return x.amend(table, func(o *catalog.Object) { o.KeyComment = text })
	case index != nil:
		return x.amend(index, func(o *catalog.Object) {
			o.Indexing = new(*o.Indexing)
			o.Indexing.Comment = text
		})
	case check >= 0:
		return x.amend(table, func(o *catalog.Object) {
			o.Checks = slices.Clone(o.Checks)
			o.Checks[check].Comment = text
		})
	case foreign >= 0:
		return x.amend(table, func(o *catalog.Object) {
			o.ForeignKeys = slices.Clone(o.ForeignKeys)
			o.ForeignKeys[foreign].Comment = text
		})
	}
	return pgerr.New(pgerr.UndefinedObject, "constraint %q for table %q does not exist", name, table.Name)
}
