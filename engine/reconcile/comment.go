package reconcile

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/sql/parser"
)

// comment gives the objects the comments that are declared, and no others.
func (r *reconciler) comment() error {
	wanted, err := r.wantedComments()
	if err != nil {
		return err
	}
	for _, o := range r.Catalog().All() {
		have, want := r.current(o.ID), wanted.Object(o.ID)
		if want == nil {
			continue // Another session has just made it.
		}
		if !sameText(o.Comment, want.Comment) {
			subject := strings.ToUpper(string(o.Kind)) + " " + have.fullName()
			err = r.take(nil, commentOn(subject, want.Comment), Alter, "set its comment", o)
		}
		for i := 0; i < min(len(o.Columns), len(want.Columns)) && err == nil; i++ {
			if column := want.Columns[i]; !sameText(column.Comment, o.Columns[i].Comment) {
				subject := "COLUMN " + have.fullName() + "." + parser.QuoteIdentifier(column.Name)
				err = r.take(nil, commentOn(subject, column.Comment), Alter, "set the comment of "+column.Name, o)
			}
		}
		if err == nil && o.Kind == catalog.Table {
			err = r.commentConstraints(have, version{want, wanted})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) commentConstraints(have, want version) error {
	wanted := maps.Collect(spell.ConstraintComments(want.in, want.Object))
	for name, text := range spell.ConstraintComments(have.in, have.Object) {
		if sameText(text, wanted[name]) {
			continue
		}
		sql := commentOn("CONSTRAINT "+parser.QuoteIdentifier(name)+" ON "+have.fullName(), wanted[name])
		if err := r.take(nil, sql, Alter, "set the comment of "+name, have.Object); err != nil {
			return err
		}
	}
	return nil
}

// eraseConstraintComments takes those of the managed tables out of the draft.
func (r *reconciler) eraseConstraintComments() error {
	for _, o := range r.Catalog().All() {
		if o.Kind != catalog.Table || !r.managed[o.ID] && !r.managed[o.Parent] {
			continue
		}
		for name, text := range spell.ConstraintComments(r.Catalog(), o) {
			if text == "" {
				continue
			}
			subject := "CONSTRAINT " + parser.QuoteIdentifier(name) + " ON " + r.current(o.ID).fullName()
			statements, err := parser.Parse(commentOn(subject, ""))
			if err == nil {
				err = r.Run(statements[0])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sameText disregards how lines end, which depends on where a file was checked out.
func sameText(a, b string) bool {
	return strings.ReplaceAll(a, "\r\n", "\n") == strings.ReplaceAll(b, "\r\n", "\n")
}

func commentOn(subject, text string) string {
	return "COMMENT ON " + subject + " IS " + parser.QuoteString(text)
}

// wantedComments returns the catalog as it would be if the managed objects had only the comments that are declared.
func (r *reconciler) wantedComments() (*catalog.Catalog, error) {
	defer r.mark()()
	var erasure catalog.Change
	hasComment := func(c catalog.Column) bool { return c.Comment != "" }
	for _, o := range r.Catalog().All() {
		// The columns of an index are copies of its relation's.
		if o.Comment == "" && !slices.ContainsFunc(o.Columns, hasComment) || !r.managed[o.ID] && !r.managed[o.Parent] {
			continue
		}
		bare := *o
		bare.Comment, bare.Columns = "", slices.Clone(o.Columns)
		for i := 0; i < len(bare.Columns) && o.Kind != catalog.Index; i++ {
			bare.Columns[i].Comment = ""
		}
		erasure.Altered = append(erasure.Altered, catalog.Alteration{From: o, To: &bare})
	}
	if err := r.Define(erasure); err != nil {
		return nil, err
	}
	if err := r.eraseConstraintComments(); err != nil {
		return nil, err
	}
	for _, d := range r.comments {
		err := r.adopt(d)
		if err == nil {
			err = r.Run(d.Statement)
		}
		if err != nil {
			return nil, d.blame(err)
		}
	}
	return r.Catalog(), nil
}
