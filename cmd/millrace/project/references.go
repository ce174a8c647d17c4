package project

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/parser"
)

// namespace tells apart the kinds of object that can share a name.
type namespace int

const (
	relations namespace = iota
	functions
	schemas
	secrets
	connections
	dataTypes
	jobs
	pipelines
)

// name is the name of an object. Its schema is empty if none was written.
type name struct {
	namespace
	schema, text string
}

// references is the objects that a statement names, as far as its syntax shows.
type references struct {
	// defines is what it creates, alters what it changes in place, and drops what it removes.
	defines, alters, drops []name
	// needs is what must exist beforehand.
	needs []name
}

func referencesOf(stmt parser.Statement) (r references) {
	r.walk(reflect.ValueOf(stmt.Node), nil)
	switch n := stmt.Node.(type) {
	case *parser.CreateTable:
		r.define(relations, n.Definition.Relation)
	case *parser.CreateSource:
		r.define(relations, n.Name)
	case *parser.CreateView:
		r.define(relations, n.Name)
	case *parser.CreateSink:
		r.define(relations, n.Name)
	case *parser.CreateConnection:
		r.define(connections, n.Name)
	case *parser.CreateJob:
		script, _ := parser.Parse(n.Body.Text) // binding reports a syntax error
		r.walk(reflect.ValueOf(script), nil)
		r.define(jobs, n.Name)
	case *parser.CreatePipeline:
		r.define(pipelines, n.Name)
	case *parser.CreateSecret:
		if n.Alter {
			r.alters = []name{relationName(secrets, n.Name)}
		} else {
			r.define(secrets, n.Name)
		}
	case *pg.ViewStmt:
		r.define(relations, n.View)
	case *pg.CreateTableAsStmt:
		r.define(relations, n.Into.Rel)
	case *pg.SelectStmt:
		r.define(relations, n.GetIntoClause().GetRel())
	case *pg.CreateSeqStmt:
		r.define(relations, n.Sequence)
	case *pg.IndexStmt:
		if n.Idxname != "" {
			r.defines = []name{{relations, n.Relation.Schemaname, n.Idxname}}
		}
	case *pg.CreateSchemaStmt:
		r.defines = []name{{namespace: schemas, text: n.Schemaname}}
	case *pg.CreateEnumStmt:
		r.defines = []name{dottedName(dataTypes, n.TypeName)}
	case *pg.CreateFunctionStmt:
		r.defines = []name{dottedName(functions, n.Funcname)}
		r.walkBody(n)
	case *parser.Alter:
		r.alters = []name{relationName(namespaceOf(n.Kind), n.Name)}
	case *pg.AlterTableStmt:
		r.alters = []name{relationName(relations, n.Relation)}
	case *pg.AlterSeqStmt:
		r.alters = []name{relationName(relations, n.Sequence)}
	case *pg.AlterObjectSchemaStmt:
		r.move(alteredName(n.Relation, n.Object), n.Newschema, "")
	case *pg.RenameStmt:
		switch {
		case n.RenameType == pg.ObjectType_OBJECT_SCHEMA:
			r.move(name{namespace: schemas, text: n.Subname}, "", n.Newname)
		case n.Subname != "": // a column or constraint
			r.alters = []name{relationName(relations, n.Relation)}
		default:
			r.move(alteredName(n.Relation, n.Object), "", n.Newname)
		}
	case *parser.Rename:
		r.move(relationName(namespaceOf(n.Kind), n.Name), n.Schema, n.NewName)
	case *parser.Comment:
		r.needs = []name{relationName(namespaceOf(n.Kind), n.Name)}
	case *parser.Drop:
		r.drops = slices.Clone(r.needs)
	case *pg.DropStmt:
		for _, object := range n.Objects {
			r.drops = append(r.drops, objectName(object))
		}
	case *pg.CommentStmt:
		r.needs = append(r.needs, objectName(n.Object))
		if parts := n.Object.GetList().GetItems(); n.Objtype == pg.ObjectType_OBJECT_COLUMN && len(parts) > 1 {
			r.needs = append(r.needs, dottedName(relations, parts[:len(parts)-1]))
		}
	}
	r.needs = slices.Concat(r.needs, r.alters, r.drops)
	for _, n := range slices.Concat(r.defines, r.needs) {
		if n.schema != "" {
			r.needs = append(r.needs, name{namespace: schemas, text: n.schema})
		}
	}
	return r
}

// define notes the name that a statement creates, which may be nil, and which walk has taken for one that it needs.
func (r *references) define(space namespace, relation *pg.RangeVar) {
	if relation == nil {
		return
	}
	r.defines = []name{relationName(space, relation)}
	if i := slices.Index(r.needs, relationName(relations, relation)); i >= 0 {
		r.needs = slices.Delete(r.needs, i, i+1)
	}
}

// move notes that an object gets another schema or name, either of which may be left empty.
func (r *references) move(old name, schema, text string) {
	r.drops = []name{old}
	r.defines = []name{{old.namespace, cmp.Or(schema, old.schema), cmp.Or(text, old.text)}}
}

func alteredName(relation *pg.RangeVar, object *pg.Node) name {
	if relation == nil {
		return objectName(object)
	}
	return relationName(relations, relation)
}

func namespaceOf(kind parser.ObjectKind) namespace {
	switch kind {
	case parser.Secret:
		return secrets
	case parser.Connection:
		return connections
	case parser.Job:
		return jobs
	case parser.Pipeline:
		return pipelines
	}
	return relations
}

// walk notes all that a tree needs. Hidden lists the common table expressions in scope.
func (r *references) walk(v reflect.Value, hidden []string) {
	switch v.Kind() {
	case reflect.Interface:
		r.walk(v.Elem(), hidden)
	case reflect.Pointer:
		if !v.IsNil() && !r.visit(v.Interface(), &hidden) {
			r.walk(v.Elem(), hidden)
		}
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i), hidden)
		}
	case reflect.Struct:
		if option, ok := reflect.TypeAssert[parser.Option](v); ok {
			r.option(option)
			return
		}
		for i := range v.NumField() {
			if v.Field(i).CanInterface() {
				r.walk(v.Field(i), hidden)
			}
		}
	}
}

// visit notes what a node itself needs, and reports whether its children are to be left out.
func (r *references) visit(node any, hidden *[]string) (done bool) {
	relation := func(n name) {
		if n.text != "" && (n.schema != "" || !slices.Contains(*hidden, n.text)) {
			r.needs = append(r.needs, n)
		}
	}
	switch n := node.(type) {
	case *pg.RangeVar:
		relation(relationName(relations, n))
	case *parser.Run:
		r.needs = append(r.needs, relationName(namespaceOf(n.Kind), n.Name))
		return true
	case *pg.TypeName:
		r.needs = append(r.needs, dottedName(dataTypes, n.Names))
	case *pg.FuncCall:
		function := dottedName(functions, n.Funcname)
		r.needs = append(r.needs, function)
		if len(n.Args) > 0 && slices.Contains(relationTakers, function.text) {
			relation(argumentName(n.Args[0]))
		}
	case *pg.WithClause:
		return true // its statement has walked it
	case interface{ GetWithClause() *pg.WithClause }:
		*hidden = r.walkWith(n.GetWithClause(), *hidden)
	}
	return false
}

// relationTakers are the functions whose first argument names a relation.
var relationTakers = []string{"tumble", "hop", "session", "count_window", "nextval", "currval", "setval"}

func argumentName(argument *pg.Node) name {
	if cast := argument.GetTypeCast(); cast != nil {
		return argumentName(cast.Arg)
	}
	if text := argument.GetAConst().GetSval(); text != nil {
		relation, _ := parser.ParseRelation(text.Sval) // binding reports a name that is not one
		return relationName(relations, relation)
	}
	return dottedName(relations, argument.GetColumnRef().GetFields())
}

// walkWith walks the queries of a WITH, which may be nil, and returns the names that are hidden after it.
func (r *references) walkWith(with *pg.WithClause, hidden []string) []string {
	all := slices.Clip(hidden)
	for _, cte := range with.GetCtes() {
		all = append(all, cte.GetCommonTableExpr().GetCtename())
	}
	for i, cte := range with.GetCtes() {
		if with.Recursive {
			r.walk(reflect.ValueOf(cte), all)
		} else {
			r.walk(reflect.ValueOf(cte), all[:len(hidden)+i])
		}
	}
	return all
}

// walkBody walks the body of a function, if that is in quotes.
func (r *references) walkBody(function *pg.CreateFunctionStmt) {
	for _, option := range function.Options {
		for _, item := range option.GetDefElem().GetArg().GetList().GetItems() {
			statements, _ := parser.Parse(item.GetString_().GetSval()) // binding reports a syntax error
			r.walk(reflect.ValueOf(statements), nil)
		}
	}
}

func (r *references) option(o parser.Option) {
	switch {
	case o.Object == nil:
	case o.Secret:
		r.needs = append(r.needs, relationName(secrets, o.Object))
	case o.Name.Text == parser.ConnectionOption || o.Name.Text == parser.EngineOption:
		r.needs = append(r.needs, relationName(connections, o.Object))
	default:
		r.needs = append(r.needs, relationName(relations, o.Object))
	}
}

func relationName(space namespace, relation *pg.RangeVar) name {
	return name{space, relation.GetSchemaname(), relation.GetRelname()}
}

func dottedName(space namespace, parts []*pg.Node) name {
	n := name{namespace: space}
	for _, part := range parts {
		n.schema, n.text = n.text, part.GetString_().GetSval()
	}
	return n
}

// objectName reads the name in DROP or COMMENT.
func objectName(object *pg.Node) name {
	switch {
	case object.GetObjectWithArgs() != nil:
		return dottedName(functions, object.GetObjectWithArgs().Objname)
	case object.GetTypeName() != nil:
		return dottedName(dataTypes, object.GetTypeName().Names)
	case object.GetString_() != nil:
		return name{namespace: schemas, text: object.GetString_().Sval}
	}
	return dottedName(relations, object.GetList().GetItems())
}

// heading finds the name after a kind of object, or else after CREATE and a word that may be a slip for one.
var heading = regexp.MustCompile(`(?i)(?:\b(?:table|source|view|sink|secret|connection|function|schema|sequence|type|` +
	`index)|\bcreate\s+(?:or\s+replace\s+)?(?:material\w+\s+|unique\s+)?\w+)\s+(?:if\s+(?:not\s+)?exists\s+)?` +
	`(?:(?:[\pL\w]+|"[^"]+")\.)*([\pL\w]+|"[^"]+")`)

// guessReferences finds what text that cannot be parsed was to create or drop. After a missing semicolon that may be
// several objects. A wrong guess can only hide an error until this one is mended.
func guessReferences(text string) (r references) {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		guess, quoted := strings.CutPrefix(strings.TrimSuffix(match[1], `"`), `"`)
		if !quoted {
			guess = strings.ToLower(guess)
		}
		r.defines = append(r.defines, name{text: guess})
	}
	if strings.EqualFold(text[:min(len(text), len("drop"))], "drop") {
		r.defines, r.drops = nil, r.defines
	}
	return r
}
