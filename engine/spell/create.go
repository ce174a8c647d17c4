package spell

import (
	"iter"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// Create returns the statement that would create an object as it is now, and then those for what CREATE cannot say,
// such as its comments. A placeholder stands for each secret value.
func (p Printer) Create(o *catalog.Object) ([]string, error) {
	p.Pretty = true
	c := creator{Printer: p, conceal: keepMasked}
	statements, err := c.create(o)
	return append(statements, p.comments(o)...), err
}

func keepMasked(_ *catalog.Object, _, masked string) string { return masked }

// creator prints CREATE statements.
type creator struct {
	Printer
	// conceal returns what to put for a secret, or for an option that holds one, given its masked form.
	conceal func(o *catalog.Object, option, masked string) string
	// dumping qualifies the name of what is created, and leaves out all that the script adds later.
	dumping bool
	// drawers counts, in a dump, the defaults that name each sequence.
	drawers map[catalog.ID]int
}

func (c creator) create(o *catalog.Object) ([]string, error) {
	switch o.Kind {
	case catalog.Table:
		if o.IsDerived() {
			return c.source(o, c.Catalog.Object(o.Inputs[0]))
		}
		return []string{c.table(o)}, nil
	case catalog.Source:
		return c.source(o, o)
	case catalog.Role:
		return append(c.role(o), c.memberships(o)...), nil
	case catalog.Database:
		return append([]string{c.head(o) + " OWNER " + c.roleName(o.Owner)}, settings(o)...), nil
	}
	text, err := c.statement(o)
	return []string{text}, err
}

// statement is create for the kinds that never need more than one.
func (c creator) statement(o *catalog.Object) (string, error) {
	switch o.Kind {
	case catalog.View, catalog.PlainView, catalog.Sink:
		return c.view(o)
	case catalog.Function:
		text, err := c.function(o, c.title(o))
		return "CREATE " + text, err
	case catalog.Index:
		return c.Index(o), nil
	case catalog.Sequence:
		s := o.Sequencing
		return c.head(o) + when(s.Kind != types.Int8, " AS "+s.Kind.String()) + sequenceOptions(s) +
			when(!c.dumping, c.ownedBy(s)), nil
	case catalog.Type:
		label := func(m catalog.Member) string { return parser.QuoteString(m.Value.Label()) }
		return c.head(o) + " AS ENUM (" + joined(o.Enum.Members, label) + ")", nil
	case catalog.Secret:
		return c.head(o) + " AS " + c.conceal(o, "", parser.QuoteString(secrets.Placeholder)), nil
	case catalog.Job:
		schedule := when(o.Duty.Schedule != "", " SCHEDULE "+parser.QuoteString(o.Duty.Schedule))
		return c.head(o) + schedule + " AS " + jobBody(o.Duty.Script), nil
	case catalog.Pipeline:
		return c.head(o) + " AS " + parser.QuoteString(o.Spec), nil
	case catalog.Connection:
		stmt, err := parse(o)
		return c.head(o) + c.connector(o, stmt), err
	}
	return c.head(o) + when(!c.dumping, " AUTHORIZATION "+c.roleName(o.Owner)), nil
}

// jobBody quotes a script, unless it is just one statement.
func jobBody(script string) string {
	if statements, _ := parser.Parse(script); len(statements) == 1 && statements[0].Text == script &&
		!strings.Contains(script, "--") { // A comment at its end would swallow the semicolon.
		return script
	}
	return parser.QuoteString(script)
}

func keyword(kind catalog.Kind) string { return strings.ToUpper(string(kind)) }

func (c creator) head(o *catalog.Object) string {
	return "CREATE " + keyword(o.Kind) + " " + c.title(o)
}

// title returns the name under which CREATE puts an object in its schema.
func (c creator) title(o *catalog.Object) string {
	if home := c.Catalog.Object(o.Parent); home != nil && !c.dumping {
		if path := c.schemas(home.Parent); len(path) > 0 && path[0].ID == home.ID {
			return quote(o.Name)
		}
	}
	return c.Qualified(o)
}

// view is for a sink too.
func (c creator) view(o *catalog.Object) (string, error) {
	q, err := c.queryOf(o)
	if err != nil {
		return "", err
	}
	columns, onClose := when(!q.namesColumns, " ("+quoteAll(o.ColumnNames())+")"), when(q.onClose, emitOnClose)
	switch stmt := q.statement.(type) {
	case *parser.CreateSink:
		return c.head(o) + when(q.isRelation, " FROM ") + when(!q.isRelation, " AS ") + q.text + onClose +
			c.connector(o, stmt), nil
	case *parser.CreateView:
		columns += enclosed(" WITH", c.options(o, stmt.Options, nil, catalog.Indirect{}))
	}
	return c.head(o) + columns + " AS " + q.text + onClose, nil
}

// enclosed returns a list in parentheses after a prefix, or nothing if the list is empty.
func enclosed(prefix string, items []string) string {
	return when(len(items) > 0, prefix+" ("+strings.Join(items, ", ")+")")
}

// connector returns the WITH and FORMAT of an object. Its statement has them as ALTER left them.
func (c creator) connector(o *catalog.Object, stmt any) string {
	with, format := parser.OptionsOf(stmt)
	text := enclosed(" WITH", c.options(o, with, o.Connector.Options, o.Connector.Indirect))
	if format != nil {
		text += " FORMAT " + strings.ToUpper(format.Envelope.Text) + " ENCODE " + strings.ToUpper(format.Encoding.Text) +
			enclosed("", c.options(o, format.Options, o.Connector.FormatOptions, o.Connector.FormatIndirect))
	}
	return text
}

// replacementOption says what one replacement was to do, and is no part of the object.
const replacementOption = "history"

func (c creator) options(
	o *catalog.Object,
	list []parser.Option,
	values map[string]string,
	in catalog.Indirect,
) []string {
	var texts []string
	for _, option := range list {
		name, text := option.Name.Text, option.Text
		switch value, isClear := values[name]; {
		case name == replacementOption && (o.Kind == catalog.View || o.Kind == catalog.Sink):
			continue
		case name == parser.ConnectionOption && in.Connection != 0:
			text = c.Name(c.Catalog.Object(in.Connection))
		case name == parser.EngineOption && o.Remote != nil:
			text = c.Name(c.Catalog.Object(o.Remote.Engine))
		case name == parser.AfterOption && o.Connector.After != 0:
			text = parser.QuoteString(c.Name(c.Catalog.Object(o.Connector.After)))
		case in.Secrets[name] != 0:
			text = "SECRET " + c.Name(c.Catalog.Object(in.Secrets[name]))
		case in.Sealed[name] != nil:
			text = c.conceal(o, name, text)
		case isClear && value != option.Value: // a path, which has been made absolute
			text = parser.QuoteString(value)
		}
		texts = append(texts, parser.Assignment(name, text))
	}
	return texts
}

// Subject returns an object's kind and name, as ALTER, COMMENT and DROP take them.
func (p Printer) Subject(o *catalog.Object) string {
	if o.Routine == nil {
		return keyword(o.Kind) + " " + p.Name(o)
	}
	return keyword(o.Kind) + " " + p.signature(o)
}

// Identity returns what names an object in a statement under any search path.
func (p Printer) Identity(o *catalog.Object) string {
	if p.Path = nil; o.Routine == nil {
		return p.Qualified(o)
	}
	return p.signature(o)
}

func (p Printer) signature(function *catalog.Object) string {
	kind := func(a catalog.Argument) string { return p.kind(a.Kind) }
	return p.Name(function) + "(" + joined(function.Routine.Arguments, kind) + ")"
}

// comments returns the statements that give an object and its parts their comments.
func (p Printer) comments(o *catalog.Object) (statements []string) {
	comment := func(subject, text string) {
		if text != "" {
			statements = append(statements, "COMMENT ON "+subject+" IS "+parser.QuoteString(text))
		}
	}
	comment(p.Subject(o), o.Comment)
	if o.Kind == catalog.Index {
		return statements // Its columns are copies of its relation's.
	}
	for _, c := range o.Columns {
		comment("COLUMN "+p.Name(o)+"."+quote(c.Name), c.Comment)
	}
	for name, text := range ConstraintComments(p.Catalog, o) {
		comment("CONSTRAINT "+quote(name)+" ON "+p.Name(o), text)
	}
	return statements
}

// ConstraintComments yields the name and the comment, which may be empty, of each constraint of a relation.
func ConstraintComments(c *catalog.Catalog, o *catalog.Object) iter.Seq2[string, string] {
	var all [][2]string
	if o.KeyName != "" {
		all = append(all, [2]string{o.KeyName, o.KeyComment})
	}
	for _, index := range c.Indexes(o) {
		if index.Indexing.Constraint {
			all = append(all, [2]string{index.Name, index.Indexing.Comment})
		}
	}
	for _, check := range o.Checks {
		all = append(all, [2]string{check.Name, check.Comment})
	}
	for _, key := range o.ForeignKeys {
		all = append(all, [2]string{key.Name, key.Comment})
	}
	return func(yield func(name, text string) bool) {
		for _, pair := range all {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}
