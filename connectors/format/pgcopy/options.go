// Package pgcopy reads and writes the data of PostgreSQL 15's COPY in its text, csv and binary formats,
// with the same options, bytes and errors. A Reader or Writer is not safe for concurrent use.
package pgcopy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Options are the checked options of one COPY. Only ParseOptions makes valid ones.
type Options struct {
	// Binary says that the format is binary, which the protocol announces before the data.
	Binary bool

	csv                      bool
	header, matchHeader      bool
	delimiter, quote, escape byte
	null                     string
	// These have an element for each column.
	forceQuote, forceNotNull, forceNull []bool
}

var optionNames = []string{
	"format", "freeze", "delimiter", "null", "header", "quote", "escape",
	"force_quote", "force_not_null", "force_null", "encoding",
}

// ParseOptions checks the options of a COPY FROM or COPY TO of the given columns.
func ParseOptions(options []*pg.Node, from bool, columns []types.Column) (Options, error) {
	p := optionParser{given: map[string]*pg.DefElem{}, from: from, columns: columns}
	for _, node := range options {
		p.add(node.GetDefElem())
	}
	p.readFormat()
	p.readHeader()
	p.checkEncoding()
	// FREEZE spares PostgreSQL a later vacuum. There is none to spare here.
	_, isBool := parseBool(p.text("freeze", "true"))
	p.refuse(!isBool, pgerr.SyntaxError, "freeze requires a Boolean value")
	p.readPunctuation()
	p.forceQuote = p.columnSet("force_quote", false)
	p.forceNotNull = p.columnSet("force_not_null", true)
	p.forceNull = p.columnSet("force_null", true)
	if p.err != nil {
		return Options{}, p.err
	}
	return p.Options, nil
}

// optionParser keeps the first error, so that the checks read as a list.
type optionParser struct {
	Options
	given   map[string]*pg.DefElem
	from    bool
	columns []types.Column
	err     *pgerr.Error
}

func (p *optionParser) fail(err *pgerr.Error) { p.err = cmp.Or(p.err, err) }

func (p *optionParser) refuse(wrong bool, code pgerr.Code, format string, args ...any) {
	if wrong {
		p.fail(pgerr.New(code, format, args...))
	}
}

func (p *optionParser) has(name string) bool { return p.given[name] != nil }

func (p *optionParser) add(option *pg.DefElem) {
	switch name := option.Defname; {
	case !slices.Contains(optionNames, name):
		p.fail(pgerr.New(pgerr.SyntaxError, "option %q not recognized", name).At(option.Location).
			Suggest(name, optionNames))
	case p.has(name):
		p.fail(pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location))
	case option.Arg == nil && name != "header" && name != "freeze" && !strings.HasPrefix(name, "force_"):
		p.fail(pgerr.New(pgerr.SyntaxError, "%s requires a parameter", name))
	}
	p.given[option.Defname] = option
}

// text returns an option's argument, or fallback if there is none.
func (p *optionParser) text(name, fallback string) string {
	switch arg := p.given[name].GetArg().GetNode().(type) {
	case nil:
		return fallback
	case *pg.Node_String_:
		return arg.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(arg.Integer.Ival))
	case *pg.Node_Float:
		return arg.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(arg.Boolean.Boolval)
	case *pg.Node_List:
		return strings.Join(names(arg.List), ".")
	}
	return "*"
}

func names(list *pg.List) []string {
	var names []string
	for _, item := range list.GetItems() {
		names = append(names, item.GetString_().GetSval())
	}
	return names
}

func parseBool(text string) (value, ok bool) {
	text = strings.ToLower(text)
	value = text == "true" || text == "on" || text == "1"
	return value, value || text == "false" || text == "off" || text == "0"
}

func (p *optionParser) readFormat() {
	format := p.text("format", "text")
	if p.csv, p.Binary = format == "csv", format == "binary"; !p.csv && !p.Binary && format != "text" {
		p.fail(pgerr.New(pgerr.InvalidParameterValue, "COPY format %q not recognized", format).
			At(p.given["format"].Location))
	}
	p.refuse(p.Binary && p.has("delimiter"), pgerr.SyntaxError, "cannot specify DELIMITER in BINARY mode")
	p.refuse(p.Binary && p.has("null"), pgerr.SyntaxError, "cannot specify NULL in BINARY mode")
}

func (p *optionParser) readHeader() {
	if !p.has("header") {
		return
	}
	text := p.text("header", "true")
	on, isBool := parseBool(text)
	p.matchHeader = strings.EqualFold(text, "match")
	p.header = on || p.matchHeader
	p.refuse(!isBool && !p.matchHeader, pgerr.SyntaxError, `header requires a Boolean value or "match"`)
	p.refuse(p.matchHeader && !p.from, pgerr.FeatureNotSupported, "cannot use %q with HEADER in COPY TO", text)
	p.refuse(p.header && p.Binary, pgerr.FeatureNotSupported, "cannot specify HEADER in BINARY mode")
}

func (p *optionParser) checkEncoding() {
	encoding := p.text("encoding", "utf8")
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(encoding))
	if name != "utf8" && name != "unicode" {
		p.fail(pgerr.Unsupported("COPY encoding %q", encoding).At(p.given["encoding"].Location).
			Hintf("Convert the data to UTF8."))
	}
}

func (p *optionParser) readPunctuation() {
	delimiter, null := "\t", `\N`
	if p.csv {
		delimiter, null = ",", ""
	}
	p.delimiter, p.null = p.character("delimiter", delimiter), p.text("null", null)
	p.refuse(p.delimiter == '\r' || p.delimiter == '\n', pgerr.InvalidParameterValue,
		"COPY delimiter cannot be newline or carriage return")
	p.refuse(strings.ContainsAny(p.null, "\r\n"), pgerr.InvalidParameterValue,
		"COPY null representation cannot use newline or carriage return")
	// After a backslash these would be taken for an escape.
	p.refuse(!p.csv && contains(`\.abcdefghijklmnopqrstuvwxyz0123456789`, p.delimiter), pgerr.InvalidParameterValue,
		`COPY delimiter cannot be "%c"`, p.delimiter)
	for _, name := range []string{"quote", "escape"} {
		p.refuse(!p.csv && p.has(name), pgerr.FeatureNotSupported, "COPY %s available only in CSV mode", name)
	}
	p.quote = p.character("quote", `"`)
	p.refuse(p.csv && p.quote == p.delimiter, pgerr.InvalidParameterValue, "COPY delimiter and quote must be different")
	p.escape = p.character("escape", string(p.quote))
	p.refuse(contains(p.null, p.delimiter), pgerr.FeatureNotSupported,
		"COPY delimiter must not appear in the NULL specification")
	p.refuse(p.csv && contains(p.null, p.quote), pgerr.FeatureNotSupported,
		"CSV quote character must not appear in the NULL specification")
}

func contains(s string, c byte) bool { return strings.IndexByte(s, c) >= 0 }

func (p *optionParser) character(name, fallback string) byte {
	text := p.text(name, fallback)
	if len(text) != 1 {
		p.fail(pgerr.New(pgerr.FeatureNotSupported, "COPY %s must be a single one-byte character", name))
		return 0
	}
	return text[0]
}

// columnSet marks the columns named by an option that is only for COPY FROM, or only for COPY TO.
func (p *optionParser) columnSet(name string, onlyFrom bool) []bool {
	option := p.given[name]
	all := !onlyFrom && option.GetArg().GetAStar() != nil
	set := slices.Repeat([]bool{all}, len(p.columns))
	if option == nil {
		return set
	}
	if !all && option.Arg.GetList() == nil {
		p.fail(pgerr.New(pgerr.InvalidParameterValue, "argument to option %q must be a list of column names", name).
			At(option.Location))
	}
	words, direction := strings.ReplaceAll(name, "_", " "), "TO"
	if onlyFrom {
		direction = "FROM"
	}
	p.refuse(!p.csv, pgerr.FeatureNotSupported, "COPY %s available only in CSV mode", words)
	p.refuse(p.from != onlyFrom, pgerr.FeatureNotSupported, "COPY %s only available using COPY %s", words, direction)
	for _, column := range names(option.Arg.GetList()) {
		c := slices.IndexFunc(p.columns, func(c types.Column) bool { return c.Name == column })
		p.refuse(c < 0, pgerr.InvalidColumnReference, "%s column %q not referenced by COPY",
			strings.ToUpper(name), column)
		if c >= 0 {
			p.refuse(set[c], pgerr.DuplicateColumn, "column %q specified more than once", column)
			set[c] = true
		}
	}
	return set
}
