package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pipeline"
	"github.com/millrace-db/millrace/sql/types"
)

// scratchSchema holds a pipeline's objects while it is run once or previewed, so that they clash with none that are
// deployed, and lock none. It is never committed, and no statement can create a schema of this name.
const scratchSchema = "pg_pipeline"

// translateOnce translates a spec for input that ends. That closes every window, and leaves no view to keep.
func translateOnce(spec *pipeline.Spec) ([]pipeline.Statement, []pipeline.Problem) {
	for _, n := range spec.Nodes {
		n.Props.EmitOnWindowClose = false
		if n.Type == pipeline.Mapper || n.Type == pipeline.Fusion {
			n.Props.Materialized, n.Props.Options = new(false), nil
		}
	}
	return spec.Translate()
}

// enterScratch puts the scratch schema on the search path, before the pipeline's own.
func (x *execution) enterScratch(home *catalog.Object) (err error) {
	if err := x.add(x.newObject(catalog.Schema, x.database.ID, scratchSchema)); err != nil {
		return err
	}
	x.settings, err = x.settings.Set("search_path", scratchSchema+", "+parser.QuoteIdentifier(home.Name))
	return err
}

// defineInScratch is for any node but a sink. A table that is deployed is read as it is.
func (x *execution) defineInScratch(s pipeline.Statement, home *catalog.Object) error {
	if s.Node.Props.Table && x.catalog.Find(home.ID, s.Node.Name) != nil {
		return nil
	}
	_, err := x.runText(s.SQL, nil)
	return err
}

// runText runs one statement as part of another. It tells of the columns first, unless that function is nil.
func (x *execution) runText(sql string, describe func([]types.Column)) (tag string, _ error) {
	parsed, err := parser.Parse(sql)
	if err != nil {
		return "", err
	}
	x.statement, x.now.Catalog = parsed[0], x.catalog
	planned, err := x.planning(x.catalog, x.statement).plan(x.statement.Node)
	if err != nil {
		return "", err
	}
	if describe != nil {
		describe(planned.columns)
	}
	return planned.run(x)
}
