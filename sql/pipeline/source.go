package pipeline

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
)

func (w *writer) source() string {
	p := w.Props
	if p.Relation != "" {
		w.allow("an existing relation", "relation")
		w.object("relation", p.Relation)
		return ""
	}
	keys := []string{"table", "connector", "connection", "options", "format", "columns", "include", "watermark"}
	name, elements := w.identifier("name", w.Name), parenthesized(w.elements())
	head := "CREATE SOURCE " + name + prefixed(" ", elements)
	if p.Table {
		w.allow("a table", append(keys, "primaryKey", "appendOnly")...)
		head = "CREATE TABLE " + name + " " + cmp.Or(elements, "()")
	} else {
		w.allow(`a source without "table": true`, keys...)
		if p.Connector == "" && p.Connection == "" {
			w.fail(invalid(`a source needs a "connector", a "connection", a "relation" or "table": true`))
		}
	}
	if p.AppendOnly {
		head += " APPEND ONLY"
	}
	return lines(head, w.includes(), w.with(), w.format())
}

func (w *writer) elements() (list []string) {
	for i, c := range w.Props.Columns {
		list = append(list, w.column(fmt.Sprintf("columns[%d]", i), c))
	}
	if mark := w.Props.Watermark; mark != nil {
		list = append(list, "WATERMARK FOR "+w.identifier("watermark.column", mark.Column)+
			" AS "+w.expression("watermark.as", mark.As))
	}
	var key []string
	for i, name := range w.Props.PrimaryKey {
		key = append(key, w.identifier(fmt.Sprintf("primaryKey[%d]", i), name))
	}
	if key != nil {
		list = append(list, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	return list
}

// simpleDefault matches what needs no parentheses after DEFAULT, where not every expression can stand.
var simpleDefault = regexp.MustCompile(`^(-?[\w.]+(\(\))?|'[^']*')$`)

func (w *writer) column(path string, c Column) string {
	sql := w.identifier(path+".name", c.Name)
	if c.Type != "" || c.As == "" {
		name, err := parser.TypePiece(c.Type)
		w.report(path+".type", err)
		sql += " " + name
	} else if c.NotNull {
		w.fail(invalid(`%s needs a "type" to be "notNull"`, path))
	}
	if c.NotNull {
		sql += " NOT NULL"
	}
	switch {
	case c.Default != "" && c.As != "":
		w.fail(invalid(`%s cannot have both "default" and "as"`, path))
	case c.As != "":
		sql += " AS " + w.expression(path+".as", c.As)
	case c.Default != "":
		value := w.expression(path+".default", c.Default)
		if !simpleDefault.MatchString(value) {
			value = "(" + value + ")"
		}
		sql += " DEFAULT " + value
	}
	return sql
}

func (w *writer) includes() string {
	var list []string
	for i, include := range w.Props.Include {
		path := fmt.Sprintf("include[%d]", i)
		sql := "INCLUDE " + strings.ToLower(w.word(path+".what", include.What))
		if include.As != "" {
			sql += " AS " + w.identifier(path+".as", include.As)
		}
		list = append(list, sql)
	}
	return lines(list...)
}
