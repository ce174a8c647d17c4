package reconcile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// view changes a plain or materialized view.
func (c change) view() error {
	have, want := c.have, c.want
	if c.hasQuery() && have.SkipErrors == want.SkipErrors && have.Retention == want.Retention &&
		have.History == want.History && have.IsPlacedLike(want.Object) {
		return nil
	}
	return c.replace(c.Text)
}

// hasQuery reports whether a view or sink computes what is declared. Both queries are planned now, since a stored
// plan may be the work of an older optimizer, and an upgrade is no reason to build anything.
func (c change) hasQuery() bool {
	if !slices.Equal(c.have.Visible(), c.want.Visible()) || c.have.Zone != c.want.Zone ||
		!slices.Equal(usedBy(c.have), usedBy(c.want)) {
		return false
	}
	had, err := c.Fingerprint(c.have.Object)
	wanted, wantedErr := c.Fingerprint(c.want.Object)
	return cmp.Or(err, wantedErr) == nil && had == wanted
}

func usedBy(v version) (ids []catalog.ID) {
	for _, use := range v.Uses {
		ids = append(ids, use.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// replace uses CREATE OR REPLACE, unless that cannot give a plain view or function its new columns or arguments.
func (c change) replace(sql string) error {
	err := c.attempt(func() error {
		return c.force(c.have.Object, func() error {
			return c.take(c.declaration, parser.OrReplace(sql), Replace, "", c.have.Object)
		})
	})
	if pgerr.Is(err, pgerr.InvalidTableDefinition) && c.kind == catalog.PlainView ||
		pgerr.Is(err, pgerr.InvalidFunctionDefinition) ||
		c.kind == catalog.View && c.want.Remote != nil && needsAnother(err) {
		return c.recreate(c.declaration, c.have.Object, pgerr.From(err).Message)
	}
	return err
}

// errand changes a job or a saved pipeline. Neither is bound before it runs, so here the text does count.
func (c change) errand() error {
	have, want := c.have, c.want
	if have.Spec == want.Spec && (have.Duty == nil || have.Duty.Script == want.Duty.Script &&
		have.Duty.Schedule == want.Duty.Schedule && have.Zone == want.Zone && slices.Equal(have.Path, want.Path)) {
		return nil
	}
	return c.replace(c.Text)
}

func (c change) function() error {
	had, err := bodyOf(c.have.SQL)
	wanted, wantedErr := bodyOf(c.want.SQL)
	if cmp.Or(err, wantedErr) == nil && had == wanted && reflect.DeepEqual(c.have.Routine, c.want.Routine) &&
		slices.Equal(c.have.Visible(), c.want.Visible()) && c.have.Zone == c.want.Zone && c.readsAsWritten() {
		return nil
	}
	return c.replace(c.Text)
}

// readsAsWritten reports whether the names in a function's body still mean what they did when it was created.
func (c change) readsAsWritten() bool {
	return slices.EqualFunc(c.have.Uses, c.want.Uses, func(had, wanted catalog.Use) bool {
		columns := c.have.in.Object(had.ID).Columns
		isRenamed := func(used catalog.UsedColumn) bool {
			return used.Position != catalog.Gone && columns[used.Position].Name != used.Name
		}
		return had.ID == wanted.ID && !slices.ContainsFunc(had.Columns, isRenamed)
	})
}

// bodyOf returns the shape of what a function's SQL says beyond its name and types.
func bodyOf(sql string) (string, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return "", err
	}
	stmt := statements[0].Node.(*pg.CreateFunctionStmt)
	trees := []proto.Message{stmt.SqlBody}
	for _, parameter := range stmt.Parameters {
		trees = append(trees, parameter.GetFunctionParameter().GetDefexpr())
	}
	slices.SortFunc(stmt.Options, func(a, b *pg.Node) int {
		return strings.Compare(a.GetDefElem().Defname, b.GetDefElem().Defname)
	})
	for _, option := range stmt.Options {
		switch option.GetDefElem().Defname {
		case parser.EntryOption, parser.Base64Option, parser.LinkOption, parser.WithOption:
			continue // What these come to is in the object.
		}
		if option.GetDefElem().Defname != "as" {
			trees = append(trees, option)
			continue
		}
		body, err := parser.Parse(option.GetDefElem().Arg.GetList().Items[0].GetString_().GetSval())
		if err != nil {
			return "", err
		}
		for _, inner := range body {
			tree, _ := inner.Node.(proto.Message) // only a query can have been accepted
			trees = append(trees, tree)
		}
	}
	shapes := make([]string, len(trees))
	for i := 0; i < len(trees) && err == nil; i++ {
		shapes[i], err = parser.Shape(trees[i])
	}
	return fmt.Sprintf("%q", shapes), err
}
