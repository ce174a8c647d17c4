package engine

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// createFedTable runs CREATE TABLE with a connector. That makes a source which no statement can name, and a table which
// is kept like a view of it.
func (x *execution) createFedTable(stmt *parser.CreateTable, source *catalog.Object) error {
	table := x.newObject(catalog.Table, source.Parent, source.Name)
	source.Kind, source.Feeds = catalog.Source, table.ID
	p := x.planning(x.catalog, x.statement)
	kept, connector := partitionOptions(stmt.Source.Options, retentionOption, historyOption)
	if err := setKeeping(table, optionValues(kept)); err != nil {
		return atOption(err, kept)
	}
	feed := *stmt.Source
	feed.Options = connector
	if _, err := p.define(&feed, source); err != nil {
		return err
	}
	if err := p.NoteUses(source); err != nil {
		return err
	}
	if r := x.rehearsal(); r != nil && r.replaces(source) {
		if err := r.fixture(x, source, table); err != nil {
			return atOption(err, kept)
		}
		return x.add(table)
	}
	if err := x.connect(source); err != nil {
		return err
	}
	if err := x.add(source); err != nil {
		return err
	}
	root := physical.Fed(table, source, x.catalog)
	switch {
	case root == nil:
		return atOption(errNothingToRetainBy, kept)
	case stmt.AppendOnly && !table.AppendOnly:
		return pgerr.Unsupported("APPEND ONLY on a table whose connector replaces rows").At(feed.Name.Location).
			Hintf("Leave out the primary key and use FORMAT PLAIN, or leave out APPEND ONLY.")
	}
	var err error
	table.SQL, table.Zone, table.Historic = source.SQL, source.Zone, table.Forgets()
	if table.Plan, err = physical.Encode(root); err != nil {
		return err
	}
	return x.add(table)
}

// partitionOptions parts the options that have one of some names from the others.
func partitionOptions(options []parser.Option, names ...string) (named, others []parser.Option) {
	for _, option := range options {
		if slices.Contains(names, option.Name.Text) {
			named = append(named, option)
		} else {
			others = append(others, option)
		}
	}
	return named, others
}
