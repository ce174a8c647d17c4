package parquet

import (
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

type shape uint8

const (
	scalarShape shape = iota
	structShape
	listShape
	mapShape
)

// node is a part of a file's schema, without the groups that only spell a list or a map.
type node struct {
	name  string
	shape shape
	// children are a struct's fields, a list's element, or a map's key and value.
	children []*node
	// A value is NULL below the level of definition. A list or a map is empty at that level, and repeats at the other.
	levels
	// The node's leaves are those from first up to end.
	first, end int
}

type levels struct{ definition, repetition int16 }

func (n *node) isArray() bool { return n.shape == listShape && n.children[0].shape == scalarShape }

func (n *node) sqlType(scalars []scalar) types.Type {
	switch {
	case n.shape == scalarShape:
		return scalars[n.first].Type
	case n.isArray():
		return scalars[n.first].Array()
	}
	return types.JSONBKind.Type()
}

// schemaReader numbers the leaves as it meets them.
type schemaReader struct{ scalars []scalar }

func readSchema(root *schema.GroupNode) ([]*node, []scalar) {
	r := &schemaReader{}
	columns := r.fields(root, levels{})
	return columns, r.scalars
}

func (r *schemaReader) fields(group *schema.GroupNode, at levels) []*node {
	fields := make([]*node, group.NumFields())
	for i := range fields {
		fields[i] = r.field(group.Field(i), at)
	}
	return fields
}

func (r *schemaReader) field(field schema.Node, at levels) *node {
	switch field.RepetitionType() {
	case parquet.Repetitions.Optional:
		at.definition++
	case parquet.Repetitions.Repeated:
		return r.repeated(field, listShape, at, func(at levels) []*node { return []*node{r.value(field, at)} })
	}
	return r.value(field, at)
}

// value reads a field that is known to be present.
func (r *schemaReader) value(field schema.Node, at levels) *node {
	group, ok := field.(*schema.GroupNode)
	if !ok {
		return r.node(field, scalarShape, at, func() []*node {
			r.scalars = append(r.scalars, newScalar(field.(*schema.PrimitiveNode)))
			return nil
		})
	}
	switch group.LogicalType().(type) {
	case schema.ListLogicalType, schema.MapLogicalType:
		if group.NumFields() == 1 && group.Field(0).RepetitionType() == parquet.Repetitions.Repeated {
			return r.collection(group, at)
		}
	}
	n := r.node(field, structShape, at, func() []*node { return r.fields(group, at) })
	if _, ok := group.LogicalType().(schema.VariantLogicalType); ok {
		for i := n.first; i < n.end; i++ {
			r.scalars[i] = refused(pgerr.Unsupported("Parquet's VARIANT type"))
		}
	}
	return n
}

// collection reads a list or a map. Its one field repeats, and wraps the element, or is the element in older files.
func (r *schemaReader) collection(group *schema.GroupNode, at levels) *node {
	entry, wraps := group.Field(0).(*schema.GroupNode)
	unwrap := func(at levels) []*node { return r.fields(entry, at) }
	switch _, isMap := group.LogicalType().(schema.MapLogicalType); {
	case wraps && isMap && entry.NumFields() == 2:
		return r.repeated(group, mapShape, at, unwrap)
	case wraps && entry.NumFields() == 1 && entry.Name() != "array" && entry.Name() != group.Name()+"_tuple":
		return r.repeated(group, listShape, at, unwrap)
	}
	return r.repeated(group, listShape, at, func(at levels) []*node { return []*node{r.value(group.Field(0), at)} })
}

func (r *schemaReader) repeated(field schema.Node, s shape, at levels, children func(levels) []*node) *node {
	at.repetition++
	return r.node(field, s, at, func() []*node { return children(levels{at.definition + 1, at.repetition}) })
}

func (r *schemaReader) node(field schema.Node, s shape, at levels, children func() []*node) *node {
	n := &node{name: connectors.ValidText(field.Name()), shape: s, levels: at, first: len(r.scalars)}
	n.children = children()
	n.end = len(r.scalars)
	return n
}
