package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// withOptions reads [WITH (name = value, ...)].
func (c *cursor) withOptions() []Option {
	if !c.accept("WITH") {
		return nil
	}
	return c.options(c.assignment)
}

// format reads [FORMAT envelope ENCODE encoding [(name = value, ...)]].
func (c *cursor) format() *Format {
	if !c.accept("FORMAT") {
		return nil
	}
	format := &Format{Envelope: c.lowerLabel()}
	c.expect("ENCODE")
	format.Encoding = c.lowerLabel()
	if c.at("(") {
		format.Options = c.options(c.assignment)
	}
	return format
}

// explainOptions reads [(name [value], ...)] or [ANALYZE] [VERBOSE]. A name alone has the value true.
func (c *cursor) explainOptions() []Option {
	if c.at("(") && !c.at("( (", "( SELECT", "( VALUES", "( TABLE", "( WITH") {
		return c.options(c.explainOption)
	}
	var options []Option
	if c.at("ANALYZE", "ANALYSE") {
		options = append(options, Option{Name: c.explainOptionName(), Value: "true"})
	}
	if c.at("VERBOSE") {
		options = append(options, Option{Name: c.explainOptionName(), Value: "true"})
	}
	return options
}

func (c *cursor) explainOption() Option {
	option := Option{Name: c.explainOptionName(), Value: "true"}
	if !c.at(",", ")") {
		option.Value = c.optionValue()
	}
	return option
}

func (c *cursor) explainOptionName() Name {
	name := c.lowerLabel()
	if name.Text == "analyse" {
		name.Text = "analyze"
	}
	return name
}

// options reads a parenthesized list in which no name repeats.
func (c *cursor) options(option func() Option) []Option {
	c.expect("(")
	options := list(c, option)
	c.expect(")")
	seen := make(map[string]bool, len(options))
	for _, o := range options {
		if seen[o.Name.Text] {
			c.fail(pgerr.New(pgerr.SyntaxError, "option %q specified more than once", o.Name.Text).At(o.Name.Location))
		}
		seen[o.Name.Text] = true
	}
	return options
}

func (c *cursor) assignment() Option {
	name := c.optionName()
	c.expect("=")
	if c.peek().Token == pg.Token_PARAM {
		c.fail(pgerr.Unsupported("a parameter as the value of an option").At(c.location()).Hintf("Write a constant."))
	}
	return c.valueOf(name)
}

func (c *cursor) optionName() Name {
	location := c.location()
	parts := []string{c.lowerLabel().Text}
	for c.accept(".") {
		parts = append(parts, c.lowerLabel().Text)
	}
	name := strings.Join(parts, ".")
	if name == "source_rate_limit" || name == "sink_rate_limit" {
		name = "rate_limit"
	}
	return Name{name, location}
}

// The options whose values name other objects.
const (
	ConnectionOption = "connection"
	AfterOption      = "after"
	// EngineOption keeps its value too, since a connector may have an option of its own by that name.
	EngineOption = "engine"
)

func (c *cursor) valueOf(name Name) Option {
	option, start := Option{Name: name}, c.location()
	namesObject := name.Text == ConnectionOption || name.Text == AfterOption
	switch {
	case !namesObject && c.at("SECRET _") && !c.at("_ ,", "_ )"):
		c.expect("SECRET")
		option.Secret, option.Object = true, c.relation()
		option.Value = "SECRET " + option.Object.GetRelname()
	case namesObject && isString(c.peek()):
		var err error
		if option.Object, err = ParseRelation(c.stringConstant()); err != nil {
			c.fail(pgerr.From(err).At(start))
		} else {
			option.Object.Location = start
		}
	case namesObject, name.Text == EngineOption && c.at("_ ."):
		option.Object = c.relation()
	case name.Text == EngineOption:
		isQuoted := isString(c.peek())
		option.Value = c.optionValue()
		if option.Object = (&pg.RangeVar{Relname: option.Value, Inh: true}); isQuoted {
			option.Object, _ = ParseRelation(option.Value) // what is no name is refused where one is needed
		}
		if option.Object != nil {
			option.Object.Location = start
		}
	default:
		option.Value = c.optionValue()
	}
	if c.err == nil {
		option.Text = c.sql[start:c.tokens[c.next-1].End]
	}
	return option
}

func isString(t *pg.ScanToken) bool { return t.Token == pg.Token_SCONST || t.Token == pg.Token_USCONST }

func (c *cursor) optionValue() string {
	switch t := c.peek(); {
	case isString(t):
		return c.stringConstant()
	case isLabel(t):
		return c.label().Text
	case c.accept("-"):
		return "-" + c.number()
	}
	c.accept("+")
	return c.number()
}

func (c *cursor) number() string {
	if token := c.peek().Token; token != pg.Token_ICONST && token != pg.Token_FCONST {
		c.unexpected()
		return ""
	}
	c.next++
	return c.text(c.next - 1)
}

func (c *cursor) lowerLabel() Name {
	name := c.label()
	name.Text = strings.ToLower(name.Text)
	return name
}
