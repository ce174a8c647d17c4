package pipeline

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// writer makes the statement of one node. After a fault it goes on, to find the others, and its text is not used.
type writer struct {
	graph *graph
	*vertex
}

// statement returns the node's statement, which is empty for an existing relation.
func (w *writer) statement() string {
	var sql string
	switch w.Type {
	case Source:
		sql = w.source()
	case Mapper, Fusion:
		sql = w.view()
	case Sink:
		sql = w.sink()
	default:
		w.oneOf("type", w.Type, Source, Mapper, Fusion, Sink)
	}
	if len(w.faults) == 0 {
		_, err := parser.Parse(sql)
		w.report("its statement", err)
	}
	return sql
}

func (w *writer) sink() string {
	w.allow("a sink", "connector", "connection", "options", "format", "sql", "emitOnWindowClose")
	if w.Props.Connector == "" && w.Props.Connection == "" {
		w.fail(invalid(`a sink needs a "connector" or a "connection"`))
	}
	sql := "CREATE SINK " + w.identifier("name", w.Name)
	if w.Props.SQL == "" {
		sql += " FROM " + w.input(0)
	} else {
		sql += " AS\n" + w.query("sql", w.Props.SQL)
	}
	return lines(sql, w.emit(), w.with(), w.format())
}

func (w *writer) with() string {
	var list []string
	if w.Props.Connector != "" {
		list = append(list, "connector = "+parser.QuoteString(w.Props.Connector))
	}
	if w.Props.Connection != "" {
		list = append(list, parser.Assignment(parser.ConnectionOption, w.object("connection", w.Props.Connection)))
	}
	list = append(list, w.assignments("options", w.Props.Options)...)
	if w.leader != nil {
		list = append(list, parser.Assignment(parser.AfterOption, w.leader.name.String()))
	}
	return prefixed("WITH ", parenthesized(list))
}

func (w *writer) format() string {
	f := w.Props.Format
	if f == nil {
		return ""
	}
	return "FORMAT " + w.word("format.envelope", cmp.Or(f.Envelope, "plain")) +
		" ENCODE " + w.word("format.encoding", f.Encoding) +
		prefixed(" ", parenthesized(w.assignments("format.options", f.Options)))
}

var propFields = fieldsOf(reflect.TypeFor[Props]())

// allow refuses the props that are set, other than some.
func (w *writer) allow(what string, keys ...string) {
	for _, key := range slices.Sorted(maps.Keys(propFields)) {
		value := reflect.ValueOf(w.Props).FieldByIndex(propFields[key].Index)
		empty := value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		if !empty && !slices.Contains(keys, key) {
			w.fail(invalid("%s cannot have the prop %q", what, key).Hintf("It can have %s.", strings.Join(keys, ", ")))
		}
	}
}

func (w *writer) oneOf(path, value string, choices ...string) {
	if !slices.Contains(choices, value) {
		w.fail(invalid("%s must be one of %s, not %q", path, strings.Join(choices, ", "), value).Suggest(value, choices))
	}
}

// report notes an error, if there is one, in the text of a prop.
func (w *writer) report(path string, err error) {
	if err != nil {
		failure := *pgerr.From(err)
		failure.Message, failure.Position = path+": "+failure.Message, 0
		w.fail(&failure)
	}
}

// maxName is the length at which SQL cuts a name short.
const maxName = 63

func (w *writer) identifier(path, name string) string {
	switch {
	case name == "":
		w.fail(invalid("%s is missing", path))
	case len(name) > maxName:
		w.fail(pgerr.New(pgerr.InvalidName, "%s is longer than %d bytes", path, maxName))
	case strings.Contains(name, "\x00"):
		w.fail(pgerr.New(pgerr.InvalidName, "%s has a zero byte", path))
	}
	return parser.QuoteIdentifier(name)
}

var plainWord = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// word returns a name that stands where any keyword may, and that has no case.
func (w *writer) word(path, name string) string {
	if plainWord.MatchString(name) {
		return strings.ToUpper(name)
	}
	return w.identifier(path, name)
}

// object returns a name that is given as SQL spells it.
func (w *writer) object(path, text string) string {
	name, err := parser.ParseRelation(text)
	w.report(path, err)
	if name.GetCatalogname() != "" {
		w.fail(pgerr.New(pgerr.InvalidName, "%s: a name has at most a schema before it", path))
	}
	return Relation{name.GetSchemaname(), name.GetRelname()}.String()
}

func (w *writer) expression(path, text string) string {
	text, err := parser.ExpressionPiece(text)
	w.report(path, err)
	return text
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

// prefixed returns nothing for no text.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

const indent = "    "

// parenthesized lays out a list, with a line for each item if there are several. It returns nothing for none.
func parenthesized(items []string) string {
	switch len(items) {
	case 0:
		return ""
	case 1:
		return "(" + items[0] + ")"
	}
	return "(\n" + indent + strings.Join(items, ",\n"+indent) + "\n)"
}
