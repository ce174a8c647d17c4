package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (c change) secret() error {
	value := c.Node.(*parser.CreateSecret).Value
	// A value whose key is lost is given again.
	if had, err := c.Unseal(c.have.Sealed); err == nil && had == value {
		return nil
	}
	return c.alter("AS "+parser.QuoteString(value), "set its value")
}

// connected changes a source, a connection or a table with a connector.
func (c change) connected() error {
	reason := c.fixedDifference()
	if reason == "" {
		err := c.attempt(func() error {
			if err := c.setOptions(); err != nil {
				return err
			}
			return c.addSourceColumns()
		})
		if !needsAnother(err) {
			return err
		}
		reason = pgerr.From(err).Message
	}
	if c.kind == catalog.Table {
		return c.cannot("%s", reason)
	}
	return c.recreate(c.declaration, c.have.Object, reason)
}

// needsAnother reports whether an error says that only a new object could be as declared.
func needsAnother(err error) bool {
	return pgerr.Is(err, pgerr.CantChangeRuntimeParam) || pgerr.Is(err, pgerr.FeatureNotSupported)
}

// sink prefers ALTER, and then a replacement. Both keep its position.
func (c change) sink() error {
	if c.hasQuery() && c.fixedDifference() == "" && c.have.Connector.After == c.want.Connector.After &&
		c.have.IsPlacedLike(c.want.Object) {
		if err := c.attempt(c.setOptions); !needsAnother(err) {
			return err
		}
	}
	err := c.replace(c.withStoredPaths())
	if needsAnother(err) {
		return c.recreate(c.declaration, c.have.Object, pgerr.From(err).Message)
	}
	return err
}

// withStoredPaths returns a sink's declaration with each path that has not changed spelt as it is stored. To a
// replacement, another spelling would be another destination.
func (c change) withStoredPaths() string {
	with, _ := parser.OptionsOf(c.Node)
	var respelt []parser.Option
	for _, o := range with {
		had, wanted := c.have.Connector.Options[o.Name.Text], c.want.Connector.Options[o.Name.Text]
		if had != wanted && isPath(c.want.Object, o.Name.Text) && filepath.Clean(had) == filepath.Clean(wanted) {
			o.Value, o.Text = had, parser.QuoteString(had)
			respelt = append(respelt, o)
		}
	}
	if respelt == nil {
		return c.Text
	}
	return parser.Amend(c.Text, respelt, nil)
}

func isPath(o *catalog.Object, name string) bool {
	manifest, _ := endpoint.Manifest(o) // its connector has been found already
	return slices.ContainsFunc(manifest, func(entry connectors.Option) bool { return entry.Name == name && entry.Path })
}

// keepPauses pauses the sources and sinks that have taken the place of paused ones.
func (r *reconciler) keepPauses(before *catalog.Catalog) error {
	for _, old := range catalog.InOrder(before.All()) {
		next := version{r.Catalog().Namesake(old), r.Catalog()}
		if old.Connector == nil || !old.Connector.Paused || next.Object == nil || next.Kind != old.Kind ||
			next.Connector.Paused {
			continue
		}
		sql := "ALTER " + strings.ToUpper(string(next.Kind)) + " " + next.fullName() + " PAUSE"
		if err := r.take(nil, sql, Alter, ""); err != nil {
			return err
		}
	}
	return nil
}

// connecting returns the object that has the connector, which for a table is its own source.
func (v version) connecting() version {
	if v.Kind == catalog.Table && v.IsDerived() {
		return version{v.in.Object(v.Inputs[0]), v.in}
	}
	return v
}

// fixedDifference describes a difference that no ALTER is for, or returns "".
func (c change) fixedDifference() string {
	have, want := c.have.connecting(), c.want.connecting()
	had, wanted := have.Connector, want.Connector
	switch {
	case had.Name != wanted.Name:
		return "its connector differs"
	case had.Envelope != wanted.Envelope || had.Encoding != wanted.Encoding:
		return "its format differs"
	case have.Kind != catalog.Source:
		return ""
	case have.Zone != want.Zone:
		return fmt.Sprintf("it reads times in %s, and is declared in %s", have.Zone, want.Zone)
	case have.watermark() != want.watermark():
		return "its watermark differs"
	case !slices.Equal(have.NamesOf(had.Key), want.NamesOf(wanted.Key)):
		return "its primary key differs"
	}
	for position, column := range have.Columns {
		place, declared := want.ColumnNamed(column.Name)
		switch {
		case column.Hidden:
		case !declared:
			return fmt.Sprintf("column %s is not declared", column.Name)
		case have.column(position) != want.column(place):
			return fmt.Sprintf("column %s differs", column.Name)
		}
	}
	// The fields of CSV can be known by their order.
	if fields := want.fields(); had.Encoding == "csv" && !slices.Equal(have.fields(), fields[:len(have.fields())]) {
		return "its columns are in another order"
	}
	return ""
}

// fields names the columns of a source that are read from its records.
func (v version) fields() (names []string) {
	for _, column := range v.Columns {
		if column.Generated == nil && column.Include == "" && !column.Hidden {
			names = append(names, column.Name)
		}
	}
	return names
}

// sourceIn returns nil for a statement that makes no source.
func sourceIn(node any) *parser.CreateSource {
	if table, ok := node.(*parser.CreateTable); ok {
		return table.Source
	}
	source, _ := node.(*parser.CreateSource)
	return source
}

func findsColumns(source *parser.CreateSource) bool {
	return source != nil && !slices.ContainsFunc(source.Columns, func(c parser.SourceColumn) bool {
		return c.Generated == nil
	})
}

// withFoundColumns gives a declaration that leaves its columns to a schema those that were found when its object was
// created. A schema that has since grown, or cannot be reached, is no change to the declaration.
func withFoundColumns(stmt parser.Statement, old version) parser.Statement {
	source, old := sourceIn(stmt.Node), old.connecting()
	if !findsColumns(source) {
		return stmt
	}
	if written, _ := parser.Parse(old.SQL); len(written) != 1 || !findsColumns(sourceIn(written[0].Node)) {
		return stmt
	}
	completed := *source
	completed.Columns = nil
	for _, name := range old.fields() {
		position, _ := old.ColumnNamed(name)
		found := parser.SourceColumn{Name: parser.Name{Text: name}, Found: old.Columns[position].Type}
		completed.Columns = append(completed.Columns, found)
	}
	completed.Columns = append(completed.Columns, source.Columns...)
	if table, ok := stmt.Node.(*parser.CreateTable); ok {
		fed := *table
		fed.Source, stmt.Node = &completed, &fed
	} else {
		stmt.Node = &completed
	}
	return stmt
}

func (c change) addSourceColumns() error {
	for _, column := range c.want.connecting().newColumns(c.have.connecting()) {
		declared := sourceIn(c.Node).Columns
		i := slices.IndexFunc(declared, func(d parser.SourceColumn) bool { return d.Name.Text == column.Name })
		if i < 0 {
			return pgerr.New(pgerr.FeatureNotSupported, "column %s cannot be added", column.Name)
		}
		// ALTER SOURCE takes a table with a connector too.
		sql := "ALTER SOURCE " + c.have.fullName() + " ADD COLUMN " + parser.Excerpt(c.Text, declared[i].Name.Location)
		if err := c.take(c.declaration, sql, Alter, "add column "+column.Name, c.have.Object); err != nil {
			return err
		}
	}
	return nil
}

// option is the name of an option, in the list of the connector or in that of the format.
type option struct {
	name     string
	ofFormat bool
}

// optionsOf returns what each of a connector's own options is set to, in a form that is only for comparing.
func (r *reconciler) optionsOf(v version) map[option]string {
	c, all := v.Connector, map[option]string{}
	gather := func(ofFormat bool, plain map[string]string, more catalog.Indirect) {
		for name, value := range plain {
			if !ofFormat && isPath(v.Object, name) {
				value = filepath.Clean(value)
			}
			all[option{name, ofFormat}] = "value " + value
		}
		for name, sealed := range more.Sealed {
			value, err := r.Unseal(sealed)
			if all[option{name, ofFormat}] = "value " + value; err != nil {
				all[option{name, ofFormat}] = "lost"
			}
		}
		for name, secret := range more.Secrets {
			all[option{name, ofFormat}] = fmt.Sprint("secret ", secret)
		}
		if more.Connection != 0 {
			all[option{parser.ConnectionOption, ofFormat}] = fmt.Sprint("connection ", more.Connection)
		}
	}
	gather(false, c.Options, c.Indirect)
	gather(true, c.FormatOptions, c.FormatIndirect)
	return all
}

// changedOptions lists those that are not yet as declared.
func (c change) changedOptions() []option {
	had, wanted := c.optionsOf(c.now().connecting()), c.optionsOf(c.want.connecting())
	either := maps.Clone(had)
	maps.Copy(either, wanted)
	maps.DeleteFunc(either, func(o option, _ string) bool { return had[o] == wanted[o] })
	return slices.SortedFunc(maps.Keys(either), func(a, b option) int { return cmp.Compare(a.name, b.name) })
}

func (c change) setOptions() error {
	var names, assignments []string
	with, format := parser.OptionsOf(c.Node)
	for _, o := range c.changedOptions() {
		written, value := with, "DEFAULT"
		if o.ofFormat {
			written = format.Options
		}
		if i := slices.IndexFunc(written, func(w parser.Option) bool { return w.Name.Text == o.name }); i >= 0 {
			value = written[i].Text
		}
		names, assignments = append(names, o.name), append(assignments, parser.Assignment(o.name, value))
	}
	if names == nil {
		return nil
	}
	if err := c.alter("SET ("+strings.Join(assignments, ", ")+")", "set %s", strings.Join(names, ", ")); err != nil {
		return err
	}
	// ALTER cannot say which list it means, if both have the option.
	if left := c.changedOptions(); len(left) > 0 {
		return pgerr.New(pgerr.CantChangeRuntimeParam, "option %q cannot be changed", left[0].name)
	}
	return nil
}
