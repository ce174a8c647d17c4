package parser

import (
	"slices"
	"strings"
)

// Amend returns a statement that defines a source, table, view, sink or connection, with other options in its WITH and
// its FORMAT. Each takes the place of its namesake, or comes last. One with no Text is removed.
func Amend(sql string, with, format []Option) string {
	statements, err := Parse(sql)
	if err != nil || len(statements) != 1 {
		return ""
	}
	options, f := OptionsOf(statements[0].Node)
	if len(options) == 0 {
		return ""
	}
	tokens, _ := scan(sql) // it has been parsed
	c := &cursor{sql: sql, tokens: tokens}
	// The format comes later, so amending it first moves nothing that is still to be found.
	if len(format) > 0 {
		c.seek(f.Encoding.Location)
		c.next = c.wordEnd(c.next)
		start, end := tokens[c.next-1].End, tokens[c.next-1].End
		if c.accept("(") {
			end = tokens[c.find(")")].End
		}
		list := amendList(sql, f.Options, format)
		if list != "" {
			list = " (" + list + ")"
		}
		sql = sql[:start] + list + sql[end:]
	}
	if len(with) > 0 {
		c.seek(options[0].Name.Location)
		start, end := c.location(), tokens[c.find(")")-1].End
		sql = sql[:start] + amendList(sql, options, with) + sql[end:]
	}
	return sql
}

// OptionsOf returns the WITH and the FORMAT of a statement that creates a view, or something with a connector.
func OptionsOf(node any) ([]Option, *Format) {
	switch stmt := node.(type) {
	case *CreateTable:
		if stmt.Source != nil {
			return OptionsOf(stmt.Source)
		}
	case *CreateSource:
		return stmt.Options, stmt.Format
	case *CreateSink:
		return stmt.Options, stmt.Format
	case *CreateView:
		return stmt.Options, nil
	case *CreateConnection:
		return stmt.Options, nil
	}
	return nil, nil
}

// seek moves to the token at a location.
func (c *cursor) seek(location int32) {
	for c.next = 0; c.location() < location; {
		c.next++
	}
}

func amendList(sql string, options, changes []Option) string {
	options = slices.Clone(options)
	for _, change := range changes {
		i := slices.IndexFunc(options, func(o Option) bool { return o.Name.Text == change.Name.Text })
		if i >= 0 {
			options[i].Text = change.Text
			continue
		}
		// A new option is set out like the one before it.
		if change.Name.Location = 0; len(options) > 0 {
			change.Name.Location = options[len(options)-1].Name.Location
		}
		options = append(options, change)
	}
	var list strings.Builder
	for _, o := range slices.DeleteFunc(options, func(o Option) bool { return o.Text == "" }) {
		if list.Len() > 0 {
			list.WriteString(separatorBefore(sql[:o.Name.Location]))
		}
		list.WriteString(spellOptionName(o.Name.Text) + " = " + o.Text)
	}
	return list.String()
}

// separatorBefore keeps an option on a line of its own, if the text before it shows that it was.
func separatorBefore(before string) string {
	if line := strings.TrimRight(before, " \t"); strings.HasSuffix(line, "\n") {
		return "," + before[len(line)-1:]
	}
	return ", "
}

func spellOptionName(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		if part != "" && (isDigit(part[0]) || span(part, isAlphanumeric) < len(part)) {
			parts[i] = enquote(part, `"`)
		}
	}
	return strings.Join(parts, ".")
}

// QuoteString returns a value as a string constant.
func QuoteString(value string) string { return enquote(value, "'") }
