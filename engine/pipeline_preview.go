package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
	"github.com/millrace-db/millrace/sql/types"
)

const previewRows = 50

// previewing is the statement that Preview runs, and its JSON the result.
type previewing struct {
	spec *pipeline.Spec
	node *pipeline.Node

	Columns []map[string]string `json:"columns"`
	Rows    [][]*string         `json:"rows"`
}

// Preview is mr_catalog.preview. It has a transaction of its own, which never commits.
func (s sessionInfo) Preview(text, id string) (types.JSON, error) {
	spec, err := pipeline.Parse(text)
	if err != nil {
		return "", withoutPosition(err)
	}
	i := slices.IndexFunc(spec.Nodes, func(n *pipeline.Node) bool { return n.ID == id })
	if i < 0 {
		return "", pgerr.New(pgerr.UndefinedObject, "the spec has no node %q", id)
	}
	stmt := &previewing{spec: spec, node: spec.Nodes[i], Rows: [][]*string{}}
	twin := s.twin(s.client)
	defer twin.Close()
	p, err := twin.Prepare(parser.Statement{Node: stmt}, nil, false)
	if err == nil {
		_, err = twin.Execute(s.ctx, p, nil, nil)
	}
	if err != nil {
		return "", withoutPosition(err)
	}
	result, err := json.Marshal(stmt)
	return types.JSON(result), err
}

func (x *execution) preview(stmt *previewing) (string, error) {
	spec, node := stmt.spec.UpTo(stmt.node), stmt.node
	inputs := slices.DeleteFunc(slices.Clone(spec.Edges), func(e pipeline.Edge) bool { return e.To != node.ID })
	if node.Type == pipeline.Sink && len(inputs) == 1 { // What it would be sent is shown, whatever its destination.
		node.Type, node.Props = pipeline.Mapper, pipeline.Props{SQL: node.Props.SQL}
	}
	statements, problems := translateOnce(spec)
	if problems != nil {
		return "", pipeline.Summary(problems)
	}
	path := x.path()
	if path == nil {
		_, err := x.schemaToCreateIn(&pg.RangeVar{Location: -1})
		return "", err
	}
	x.block.readOnly = false
	if err := x.enterScratch(path[0]); err != nil {
		return "", err
	}
	for _, s := range statements {
		if err := x.defineInScratch(s, path[0]); err != nil {
			return "", pgerr.From(err).Wheref("%s", s.Node)
		}
	}
	x.block.readOnly = true
	query := fmt.Sprintf("SELECT * FROM %s LIMIT %d", node.Reference(), previewRows)
	return x.runText(query, func(columns []types.Column) {
		for _, c := range columns {
			stmt.Columns = append(stmt.Columns, map[string]string{"name": c.Name, "type": c.Type.String()})
		}
		x.emit = func(b *batch.Batch) error {
			stmt.gather(b, columns, x.Zone())
			return nil
		}
	})
}

func (stmt *previewing) gather(b *batch.Batch, columns []types.Column, zone *time.Location) {
	for row := range b.Len() {
		values := make([]*string, len(columns))
		for i, c := range columns {
			if !b.Columns[i].IsNull(row) {
				values[i] = new(string(codec.TextPrinter(c.Type.Kind, zone)(nil, b.Columns[i], row)))
			}
		}
		stmt.Rows = append(stmt.Rows, values)
	}
}
