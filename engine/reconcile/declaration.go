package reconcile

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// declaration is a CREATE, a COMMENT or a GRANT. Its locations count from its own start.
type declaration struct {
	parser.Statement
	offset int
	// settings are the SETs that are in force for it.
	settings []parser.Statement
	kind     catalog.Kind
	name     *pg.RangeVar
	// blank has the identity of its object, once that is known.
	blank *catalog.Object
	// converging is set while its object is being changed.
	converging bool
}

// blame returns an error about the declaration with its position in the script.
func (d *declaration) blame(err error) error {
	moved := *pgerr.From(err)
	moved.Position = d.offset + max(moved.Position, 1)
	return &moved
}

func (r *reconciler) read(script string) error {
	var settings []parser.Statement
	for _, piece := range parser.Split(script) {
		d := &declaration{offset: int(piece.Offset), settings: settings}
		statements, err := parser.Parse(piece.Text)
		if err != nil {
			return d.blame(err)
		}
		d.Statement = statements[0]
		switch stmt := d.Node.(type) {
		case *pg.VariableSetStmt:
			if settings = append(slices.Clip(settings), d.Statement); stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL {
				settings = nil
			}
			err = r.Run(d.Statement)
		case *pg.CommentStmt, *parser.Comment:
			r.comments = append(r.comments, d)
		case *pg.GrantStmt, *pg.GrantRoleStmt, *pg.AlterDefaultPrivilegesStmt, *parser.Grant:
			r.noteGrant(d)
		default:
			err = r.declare(d)
		}
		if err != nil {
			return d.blame(err)
		}
	}
	return nil
}

func (r *reconciler) declare(d *declaration) error {
	switch d.kind, d.name = declaredBy(d.Node); {
	case d.name == nil:
		return pgerr.New(pgerr.FeatureNotSupported, "this statement is not a declaration").
			Hintf("Say what should exist, with CREATE, COMMENT ON, GRANT and SET. " +
				"Rows, roles and one-off changes belong in a script.")
	case d.name.Relpersistence == "t" || d.name.Schemaname == "pg_temp":
		return pgerr.Unsupported("declaring a temporary %s", d.kind)
	}
	r.declarations, r.named[d.name.Relname] = append(r.declarations, d), append(r.named[d.name.Relname], d)
	return nil
}

// declaredBy returns a nil name for a statement that is no declaration.
func declaredBy(node any) (catalog.Kind, *pg.RangeVar) {
	switch stmt := node.(type) {
	case *pg.CreateSchemaStmt:
		return catalog.Schema, &pg.RangeVar{Relname: stmt.Schemaname}
	case *parser.CreateTable:
		return catalog.Table, stmt.Definition.Relation
	case *parser.CreateSource:
		return catalog.Source, stmt.Name
	case *parser.CreateView:
		return catalog.View, stmt.Name
	case *parser.CreateSink:
		return catalog.Sink, stmt.Name
	case *parser.CreateConnection:
		return catalog.Connection, stmt.Name
	case *parser.CreateJob:
		return catalog.Job, stmt.Name
	case *parser.CreatePipeline:
		return catalog.Pipeline, stmt.Name
	case *parser.CreateSecret:
		if !stmt.Alter {
			return catalog.Secret, stmt.Name
		}
	case *pg.ViewStmt:
		return catalog.PlainView, stmt.View
	case *pg.CreateSeqStmt:
		return catalog.Sequence, stmt.Sequence
	case *pg.IndexStmt:
		return catalog.Index, &pg.RangeVar{Relname: stmt.Idxname}
	case *pg.CreateFunctionStmt:
		return catalog.Function, bind.DottedName(stmt.Funcname, -1)
	case *pg.CreateEnumStmt:
		return catalog.Type, bind.DottedName(stmt.TypeName, -1)
	}
	return "", nil
}

// existing returns the object that has a declaration's name, whatever its kind, or nil.
func (r *reconciler) existing(d *declaration) *catalog.Object {
	if d.blank == nil {
		d.blank = r.identify(d)
	}
	if d.blank == nil {
		return nil
	}
	return r.Catalog().Namesake(d.blank)
}

// identify returns nil if what the declaration's identity depends on is not there, which running it will report.
func (r *reconciler) identify(d *declaration) *catalog.Object {
	defer r.mark()()
	if d.name.Relname == "" || r.adopt(d) != nil {
		return nil
	}
	if index, ok := d.Node.(*pg.IndexStmt); ok {
		relation, err := r.Relation(index.Relation)
		if err != nil {
			return nil
		}
		return &catalog.Object{Kind: catalog.Index, Parent: relation.Parent, Name: index.Idxname}
	}
	blank, err := r.Blank(d.kind, d.name, d.Node)
	if err != nil {
		return nil
	}
	return blank
}

// declarationOf returns nil for an object that is not declared.
func (r *reconciler) declarationOf(o *catalog.Object) *declaration {
	for _, d := range r.named[o.Name] {
		if found := r.existing(d); d.kind == o.Kind && found != nil && found.ID == o.ID {
			return d
		}
	}
	return r.claimed[o.ID]
}
