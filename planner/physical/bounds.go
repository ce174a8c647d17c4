package physical

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// bounds works out what limits the state of a standing plan's operators.
type bounds struct {
	catalog *catalog.Catalog
	// streams remembers the stream of each node, and views that of each view.
	streams map[*Node]*catalog.Object
	views   map[catalog.ID]*catalog.Object
}

func newBounds(c *catalog.Catalog) *bounds {
	return &bounds{catalog: c, streams: map[*Node]*catalog.Object{}, views: map[catalog.ID]*catalog.Object{}}
}

// stream returns a source or append-only table with which a node's rows grow for ever, or nil.
func (b *bounds) stream(n *Node) *catalog.Object {
	stream, known := b.streams[n]
	if !known {
		stream = b.findStream(n)
		b.streams[n] = stream
	}
	return stream
}

func (b *bounds) findStream(n *Node) *catalog.Object {
	inputs := n.Inputs
	switch op := n.Op.(type) {
	case *Scan:
		return b.streamOf(cmp.Or(op.Object, b.catalog.Object(op.Relation)))
	case *Join:
		if op.Lookup || !op.Kind.Pairs() {
			inputs = inputs[:1]
		}
	case *Asof:
		inputs = inputs[:1]
	case *Remote:
		if i := slices.IndexFunc(op.Script.Inputs, func(in script.Input) bool { return in.Source != 0 }); i >= 0 {
			return b.catalog.Object(op.Script.Inputs[i].Source)
		}
	case *Exports:
		return nil
	case *Store:
		if op.Upserts {
			return nil
		}
	case *Gate:
		if op.Mode == logical.Expire {
			return nil
		}
	case *Aggregate:
		if len(op.Key) == 0 && op.GivesResults() {
			return nil
		}
	case *TopN:
		if op.isFixedSize() {
			return nil
		}
	}
	return b.firstStream(inputs)
}

func (op *TopN) isFixedSize() bool { return len(op.Partition) == 0 && op.Limit != nil && !op.WithTies }

func (b *bounds) firstStream(nodes []*Node) (stream *catalog.Object) {
	for i := 0; i < len(nodes) && stream == nil; i++ {
		stream = b.stream(nodes[i])
	}
	return stream
}

func (b *bounds) streamOf(o *catalog.Object) *catalog.Object {
	if o == nil || !o.IsDerived() {
		if o != nil && o.AppendOnly {
			return o
		}
		return nil
	}
	if _, known := b.views[o.ID]; !known {
		b.views[o.ID] = b.streamOfView(o)
	}
	return b.views[o.ID]
}

// streamOfView decodes the plan only if it must, since every view above would do so again.
func (b *bounds) streamOfView(o *catalog.Object) (stream *catalog.Object) {
	for i := 0; i < len(o.Inputs) && stream == nil; i++ {
		stream = b.streamOf(b.catalog.Object(o.Inputs[i]))
	}
	if stream == nil || o.AppendOnly && len(o.Inputs) == 1 {
		return stream
	}
	root, err := Decode(o.Plan)
	if err != nil {
		return nil
	}
	return b.stream(root)
}

// of says what bounds the state of a node that has some. If nothing does, it also returns what the state grows with.
func (b *bounds) of(n *Node) (bound string, stream *catalog.Object) {
	// perKey says that the state of one key is bounded, and expires that a frontier drops whole keys.
	stream, perKey, expires := b.firstStream(n.Inputs), false, n.Frontier != nil
	switch op := n.Op.(type) {
	case *Log:
		return "bounded by what the sink has yet to deliver", nil
	case *Store:
		return b.ofResult(n), nil
	case *Aggregate:
		if perKey = !slices.ContainsFunc(op.Calls, op.KeepsValues); perKey && len(op.Key) == 0 {
			return "bounded by having one group", nil
		}
	case *TopN:
		if perKey = op.AppendOnly && op.Limit != nil; perKey && op.isFixedSize() {
			return "bounded by its limit", nil
		}
	case *Join:
		if op.Lookup {
			stream = b.stream(n.Inputs[1])
		}
	case *CountWindow:
		if perKey = true; len(op.Key) == 0 {
			return "bounded by the size of a window", nil
		}
	case *Asof:
		perKey, expires = expires, expires && len(op.Sides[0].Key) == 1
	case *Window:
		perKey, expires = op.InTime, expires && !op.keepsEveryPartition()
	}
	switch {
	case n.FollowsClock():
		return "bounded by the clock", nil
	case expires:
		return "bounded by the watermark of " + watermarksIn(n.Frontier, b.catalog), nil
	case stream == nil:
		return "bounded by the rows that its input has at one time", nil
	case perKey:
		return fmt.Sprintf("unbounded: it grows with each new key from %s", stream), stream
	}
	return fmt.Sprintf("unbounded: it grows with %s", stream), stream
}

func (b *bounds) ofResult(store *Node) string {
	if store.Frontier != nil {
		return "bounded by its retention"
	}
	if stream := b.stream(store); stream != nil {
		return fmt.Sprintf("kept for ever, so it grows with %s", stream)
	}
	return "bounded by the rows that it has at one time"
}

// watermarksIn names the columns whose watermarks a frontier reads.
func watermarksIn(frontier *expr.Expr, c *catalog.Catalog) string {
	var names []string
	frontier.EachColumn(func(input int) {
		if name := inputName(catalog.Input(input), c); !slices.Contains(names, name) {
			names = append(names, name)
		}
	})
	return strings.Join(names, " and ")
}
