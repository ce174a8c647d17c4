package spell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pipeline"
)

// unsayable is why a spec cannot have an object's definition.
type unsayable string

func (u unsayable) Error() string { return string(u) }

// exporter makes a spec. A node's ID is the name by which the schema's queries read it.
type exporter struct {
	creator
	schema *catalog.Object
	spec   *pipeline.Spec
	nodes  map[string]bool
}

var exportedKinds = []catalog.Kind{catalog.Source, catalog.Table, catalog.PlainView, catalog.View, catalog.Sink}

// Export returns the sources, tables, views and sinks of a schema as a spec. One whose definition a spec cannot say,
// or the reader may not see, becomes an existing relation or, if it is a sink, is left out. The remarks tell of each.
func Export(
	c *catalog.Catalog, schema *catalog.Object, shows func(*catalog.Object) bool,
) (_ *pipeline.Spec, remarks []string, _ error) {
	e := &exporter{
		creator: creator{Printer: Printer{Catalog: c, Path: []string{schema.Name}, Pretty: true}, conceal: keepMasked},
		schema:  schema, nodes: map[string]bool{},
		spec: &pipeline.Spec{Version: pipeline.Version, Nodes: []*pipeline.Node{}, Edges: []pipeline.Edge{}},
	}
	objects := slices.DeleteFunc(slices.Clone(c.Children(schema.ID)), func(o *catalog.Object) bool {
		return o.Feeds != 0 || !slices.Contains(exportedKinds, o.Kind)
	})
	slices.SortFunc(objects, func(a, b *catalog.Object) int {
		return cmp.Or(slices.Index(exportedKinds, a.Kind)-slices.Index(exportedKinds, b.Kind),
			strings.Compare(a.Name, b.Name))
	})
	for _, o := range catalog.InOrder(objects) {
		var err error = unsayable("permission denied")
		if shows(o) {
			err = e.add(o)
		}
		switch reason, ok := errors.AsType[unsayable](err); {
		case ok && o.Kind == catalog.Sink:
			remarks = append(remarks, fmt.Sprintf("left out sink %s: %s", e.Qualified(o), reason))
		case ok:
			remarks = append(remarks, fmt.Sprintf("left out the definition of %s %s: %s", o.Kind, e.Qualified(o), reason))
			e.input(pipeline.Relation{Schema: schema.Name, Name: o.Name})
		case err != nil:
			return nil, nil, err
		}
	}
	return e.spec, remarks, nil
}

// add makes the node of an object, and the edges to it.
func (e *exporter) add(o *catalog.Object) error {
	statements, err := e.create(o)
	if err != nil {
		return err
	}
	if len(statements) > 1 {
		return unsayable("only ALTER can give it its columns")
	}
	// This has the options under today's names, and masked.
	parsed, err := parser.Parse(statements[0])
	if err != nil {
		return err
	}
	n := &pipeline.Node{ID: quote(o.Name), Type: pipeline.Source, Name: o.Name, Props: optionProps(parsed[0].Node)}
	if o.Kind == catalog.Source || o.Kind == catalog.Table {
		err = e.describeColumns(&n.Props, o, parsed[0].Node)
	} else {
		err = e.connect(n, o)
	}
	if err == nil {
		e.place(n)
	}
	return err
}

func (e *exporter) place(n *pipeline.Node) {
	e.spec.Nodes, e.nodes[n.ID] = append(e.spec.Nodes, n), true
}

// connect gives a view or sink its query, and the edges that bring what that reads.
func (e *exporter) connect(n *pipeline.Node, o *catalog.Object) error {
	q, err := e.queryOf(o)
	if err != nil {
		return err
	}
	text := q.text
	if q.isRelation {
		text = "TABLE " + text
	} else if !q.namesColumns && o.Kind != catalog.Sink {
		text = withColumnNames(text, o)
	}
	text, tree, err := parser.QueryPiece(text)
	if err != nil {
		return err
	}
	var inputs []pipeline.Relation
	for _, name := range pipeline.Reads(tree) {
		if name = e.qualify(name); !slices.Contains(inputs, name) {
			inputs = append(inputs, name)
		}
	}
	if err := e.classify(n, o, len(inputs)); err != nil {
		return err
	}
	if n.Props.EmitOnWindowClose = q.onClose; !q.isRelation {
		n.Props.SQL = text
	}
	for _, name := range inputs {
		e.spec.Edges = append(e.spec.Edges, pipeline.Edge{From: e.input(name), To: n.ID})
	}
	return nil
}

// classify gives a view or sink its type, and a sink its leader.
func (e *exporter) classify(n *pipeline.Node, o *catalog.Object, inputs int) error {
	switch {
	case inputs == 0:
		return unsayable("it reads no relation")
	case o.Kind == catalog.Sink && inputs > 1:
		return unsayable("it reads more than one relation")
	case o.Kind == catalog.Sink:
		n.Type = pipeline.Sink
		if o.Connector.After == 0 {
			return nil
		}
		leader := e.Catalog.Object(o.Connector.After)
		if leader.Parent != o.Parent || !e.nodes[quote(leader.Name)] {
			return unsayable("it waits for " + e.Qualified(leader) + ", which is not in the spec")
		}
		e.spec.WaitFor = append(e.spec.WaitFor, pipeline.Wait{Sink: n.ID, After: quote(leader.Name)})
	case inputs == 1:
		n.Type = pipeline.Mapper
	default:
		n.Type = pipeline.Fusion
	}
	if o.Kind == catalog.PlainView {
		n.Props.Materialized = new(false)
	}
	return nil
}

// qualify fills in the schema of a name, unless it is a system relation's.
func (e *exporter) qualify(name pipeline.Relation) pipeline.Relation {
	if o := e.Catalog.Find(e.schema.ID, name.Name); name.Schema == "" && o != nil && e.finds(o) {
		name.Schema = e.schema.Name
	}
	return name
}

// input returns the ID of a relation's node. Unless it has one by now, it gets that of an existing relation.
func (e *exporter) input(name pipeline.Relation) string {
	id := name.String()
	if name.Schema == e.schema.Name {
		id = quote(name.Name)
	}
	if !e.nodes[id] {
		props := pipeline.Props{Relation: name.String()}
		e.place(&pipeline.Node{ID: id, Type: pipeline.Source, Name: name.Name, Props: props})
	}
	return id
}
