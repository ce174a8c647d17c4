package spell

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
)

// Scope says what a dump is to hold.
type Scope struct {
	Database *catalog.Object
	// Schemas lists those to dump, or is empty for all.
	Schemas []*catalog.Object
	// Owners and Privileges ask for those of the objects, and Roles for the server's roles themselves.
	Owners, Privileges, Roles bool
	// Shows reports whether the reader may see a definition.
	Shows func(*catalog.Object) bool
}

// Script is a dump.
type Script struct {
	// Statements are one transaction. Each secret value in them is a psql variable, which is a syntax error until set.
	Statements []string
	// Remarks say what was left out, and what restoring needs.
	Remarks []string
}

type dumper struct {
	creator
	Scope
	Script
	// dumped has all that the script creates, in order, and included the same by identifier.
	dumped    []*catalog.Object
	included  map[catalog.ID]bool
	variables []string
	// settings has the values that the script has put in force.
	settings map[string]string
}

// Dump returns the script that recreates the definitions of a database in an empty one. Its order follows names and
// dependencies, never history, so equal databases have equal dumps.
func Dump(c *catalog.Catalog, scope Scope) (Script, error) {
	d := &dumper{Scope: scope, included: map[catalog.ID]bool{}, settings: map[string]string{}}
	d.creator = creator{Printer{Catalog: c, Pretty: true}, d.variable, true, map[catalog.ID]int{}}
	d.choose()
	d.add("SET client_encoding = 'UTF8'", "SET standard_conforming_strings = on", "BEGIN")
	d.set("search_path", catalog.PublicSchema)
	if d.Roles {
		d.addRoles()
	}
	for _, o := range d.dumped {
		if err := d.addObject(o); err != nil {
			return Script{}, err
		}
	}
	for _, o := range d.dumped {
		d.addFinishes(o)
	}
	d.addAccess()
	d.add("COMMIT")
	for i, statement := range d.Statements {
		d.Statements[i] = parser.Inert(statement, func(next string) bool { return slices.Contains(d.variables, next) })
	}
	return d.Script, nil
}

func (d *dumper) add(statements ...string) { d.Statements = append(d.Statements, statements...) }

func (d *dumper) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.Remarks, text) {
		d.Remarks = append(d.Remarks, text)
	}
}

func (d *dumper) describe(o *catalog.Object) string { return string(o.Kind) + " " + d.Qualified(o) }

func (d *dumper) set(name, value string) {
	if d.settings[name] != value {
		d.settings[name] = value
		d.add("SET " + name + " = " + value)
	}
}

// kindOrder is that of the script, as far as dependencies allow. Nothing of the first five depends on a later kind.
var kindOrder = []catalog.Kind{
	catalog.Schema, catalog.Type, catalog.Sequence, catalog.Secret, catalog.Connection, catalog.Table, catalog.Source,
	catalog.Function, catalog.PlainView, catalog.View, catalog.Sink, catalog.Pipeline, catalog.Job,
}

func (d *dumper) byName(a, b *catalog.Object) int {
	return cmp.Or(slices.Index(kindOrder, a.Kind)-slices.Index(kindOrder, b.Kind),
		strings.Compare(d.Catalog.Object(a.Parent).Name, d.Catalog.Object(b.Parent).Name), strings.Compare(a.Name, b.Name),
		strings.Compare(a.Routine.Signature(), b.Routine.Signature()))
}

// choose finds the objects to dump, and orders them.
func (d *dumper) choose() {
	var all []*catalog.Object
	for _, schema := range d.Catalog.Children(d.Database.ID) {
		if !catalog.IsTemporarySchema(schema.Name) && (d.Schemas == nil || slices.Contains(d.Schemas, schema)) {
			all = append(append(all, schema), d.Catalog.Children(schema.ID)...)
		}
	}
	slices.SortFunc(all, d.byName)
	hidden := slices.DeleteFunc(slices.Clone(all), d.Shows)
	stranded := d.Catalog.Dependents(hidden...)
	var early, late []*catalog.Object
	for _, o := range all {
		switch {
		case o.Feeds != 0 || o.Kind == catalog.Index:
			continue
		case slices.Contains(hidden, o):
			d.remark("left out %s: permission denied", d.describe(o))
			continue
		case slices.Contains(stranded, o):
			d.remark("left out %s, which depends on what was left out", d.describe(o))
			continue
		case slices.Index(kindOrder, o.Kind) < slices.Index(kindOrder, catalog.Table):
			early = append(early, o)
		default:
			late = append(late, o)
		}
		d.included[o.ID] = true
		for _, c := range o.Columns {
			for _, id := range c.Sequences() {
				d.drawers[id]++
			}
		}
	}
	// Only an identity's sequence waits for a table. Another table that draws from it must wait too.
	hasIdentity := func(o *catalog.Object) bool {
		return slices.ContainsFunc(o.Columns, func(c catalog.Column) bool {
			return c.Identity != "" && d.drawers[c.Sequences()[0]] > 1
		})
	}
	first := slices.DeleteFunc(slices.Clone(late), func(o *catalog.Object) bool { return !hasIdentity(o) })
	d.dumped = append(early, catalog.InOrder(append(first, late...))...)
}

func (d *dumper) addRoles() {
	roles := slices.DeleteFunc(d.Catalog.Roles(), func(o *catalog.Object) bool { return o.ID < catalog.FirstID })
	slices.SortFunc(roles, func(a, b *catalog.Object) int { return strings.Compare(a.Name, b.Name) })
	for _, o := range roles {
		d.add(append(d.role(o), d.comments(o)...)...)
		if o.Account.Login {
			d.remark("left out any password of role %s", quote(o.Name))
		}
	}
	for _, o := range roles {
		d.add(d.memberships(o)...)
	}
}

// isImplied reports whether an object is there without a CREATE of its own.
func (d *dumper) isImplied(o *catalog.Object) bool {
	if o.Sequencing != nil && o.Sequencing.Table != catalog.Root {
		return d.impliedSequence(d.Catalog.Object(o.Sequencing.Table), o.Sequencing.Column) == o
	}
	return o.Kind == catalog.Schema && o.Name == catalog.PublicSchema
}

func (d *dumper) addObject(o *catalog.Object) error {
	if d.isImplied(o) {
		return nil
	}
	d.noteNeeds(o)
	c := d.creator
	// A query is printed for the path that it was written under, which keeps the most of its text.
	if slices.Index(kindOrder, o.Kind) >= slices.Index(kindOrder, catalog.Function) && o.Kind != catalog.Pipeline {
		c.Path = slices.DeleteFunc(slices.Clone(o.Path), func(name string) bool {
			return d.Catalog.Find(d.Database.ID, name) == nil || name == "$user"
		})
		d.set("search_path", cmp.Or(quoteAll(c.Path), "pg_catalog"))
	}
	if o.Kind == catalog.Job { // What it names may have been dropped since.
		d.set("check_function_bodies", "off")
	}
	if computes(o) {
		d.set("TimeZone", parser.QuoteString(o.Zone))
	}
	statements, err := c.create(o)
	d.add(statements...)
	for _, index := range slices.SortedFunc(slices.Values(d.Catalog.Indexes(o)), d.byName) {
		if !index.Indexing.Constraint {
			d.add(d.Index(index))
		}
		d.add(d.comments(index)...)
	}
	return err
}

// computes reports whether an object reads or works out values in the time zone of its creation.
func computes(o *catalog.Object) bool {
	isGenerated := func(c catalog.Column) bool { return c.Generated != nil }
	return o.Zone != "" &&
		(o.Kind != catalog.Table || o.IsDerived() || o.Watermark != nil || slices.ContainsFunc(o.Columns, isGenerated))
}

// noteNeeds remarks on what an object needs from a schema that is not dumped.
func (d *dumper) noteNeeds(o *catalog.Object) {
	needs := o.Needs()
	if o.Kind == catalog.Table && o.IsDerived() {
		needs = d.Catalog.Object(o.Inputs[0]).Needs()
	}
	for _, r := range d.Catalog.ReferencesFrom(o) {
		needs = append(needs, r.To)
	}
	for _, id := range needs {
		needed := d.Catalog.Object(id)
		if id >= catalog.FirstID && id != o.Parent && !d.included[needed.Parent] {
			d.remark("%s needs %s, which is not in the dump", d.describe(o), d.describe(needed))
		}
	}
}

// addFinishes adds what may name an object that is created later than its own.
func (d *dumper) addFinishes(o *catalog.Object) {
	alter := "ALTER " + d.Subject(o)
	if o.Sequencing != nil && o.Sequencing.Table != catalog.Root && !d.isImplied(o) {
		d.add(alter + d.ownedBy(o.Sequencing))
	}
	for _, check := range o.Checks {
		if check.NotValid {
			d.add(alter + " ADD " + constraint(check.Name, d.speller(o).check(check)))
		}
	}
	kept := *o
	kept.ForeignKeys = nil
	for _, r := range d.Catalog.ReferencesFrom(o) {
		if d.included[r.Parent.Parent] && !d.included[r.To] {
			d.remark("left out constraint %s of %s, which refers to what was left out", quote(r.Name), d.describe(o))
			continue
		}
		d.add(alter + " ADD " + constraint(r.Name, d.ForeignKey(r)))
		kept.ForeignKeys = append(kept.ForeignKeys, r.ForeignKey)
	}
	d.add(d.comments(&kept)...)
	connector := o.Connector
	if o.Kind == catalog.Table && o.IsDerived() {
		connector = d.Catalog.Object(o.Inputs[0]).Connector
	}
	if connector != nil && connector.Paused || o.Webhook != nil && o.Webhook.Paused || o.Duty != nil && o.Duty.Paused {
		d.add(alter + " PAUSE")
	}
}

// addAccess comes last, so that default privileges apply to nothing that the script creates.
func (d *dumper) addAccess() {
	for _, o := range d.dumped {
		isOwnedByTable := o.Sequencing != nil && o.Sequencing.Table != catalog.Root
		if d.Owners && !isOwnedByTable && (o.Owner != catalog.DatabaseOwner || !d.isImplied(o)) {
			d.add(d.Owner(o, o.Owner))
		}
	}
	if !d.Privileges {
		return
	}
	for _, o := range d.dumped {
		had := o.Kind.InitialGrants(o.Owner)
		if o.Kind == catalog.Schema && d.isImplied(o) {
			had = append(had, catalog.Grant{Grantee: catalog.Public, Grantor: o.Owner, Privileges: catalog.Usage})
		}
		wanted := o.AllGrants()
		if !d.Owners { // Whoever restores it is the owner, and has the initial grants.
			isOwners := func(g catalog.Grant) bool { return g.Grantee == o.Owner }
			had, wanted = slices.DeleteFunc(had, isOwners), slices.DeleteFunc(slices.Clone(wanted), isOwners)
		}
		d.add(d.Grants(o, had, wanted)...)
		if o.Kind == catalog.Schema {
			d.add(d.defaults(o)...)
		}
	}
	if d.Schemas == nil {
		d.add(d.defaults(d.Database)...)
	}
	d.addAuthors()
	if d.Database.Grants != nil || len(d.Database.Settings) > 0 {
		d.remark("left out the grants and settings of %s itself", d.describe(d.Database))
	}
}

// addAuthors gives objects to their owners again, who now have the privileges that it takes to become their authors.
// Left with whoever restores them, they would not heed a REVOKE.
func (d *dumper) addAuthors() {
	for _, o := range d.dumped {
		switch author := d.Catalog.Author(o); {
		case !d.Owners || !o.HasAuthor() || author.IsSuperuser():
		case author.Role == o.Owner && author.CouldAuthor(o):
			d.add(d.Owner(o, o.Owner))
		default:
			d.remark("%s will not run with the rights of its present author", d.describe(o))
		}
	}
}

var notInVariable = regexp.MustCompile(`[^a-z0-9]+`)

// variable names the psql variable that is to hold a secret. None of psql's own begins with a small letter.
func (d *dumper) variable(o *catalog.Object, option, _ string) string {
	schema := d.Catalog.Object(o.Parent).Name
	words := strings.ToLower("secret " + when(schema != catalog.PublicSchema, schema) + " " + o.Name + " " + option)
	stem := strings.TrimSuffix(notInVariable.ReplaceAllString(words, "_"), "_")
	name := stem
	for n := 2; slices.Contains(d.variables, parser.QuoteString(name)); n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	d.variables = append(d.variables, parser.QuoteString(name))
	what := cmp.Or(when(option != "", "option "+option), "the value")
	d.remark("left out %s of %s: to restore, set the variable %s", what, d.describe(d.Catalog.Whole(o)), name)
	return ":" + parser.QuoteString(name)
}
