package engine

import (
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
