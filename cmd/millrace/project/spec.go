package project

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
)

// specSuffix marks the specs in a folder, which may hold other JSON, such as data.
const specSuffix = ".pipeline.json"

// IsSpec reports whether a file that is given by name is a pipeline spec.
func IsSpec(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

// Origin leads from the SQL that a spec was translated to back to the spec. A nil one is for SQL that was written.
type Origin struct {
	text string
	// nodes has the node of each statement, and starts its offset in the SQL.
	nodes  []*pipeline.Node
	starts []int
}

// Locate returns the line and column to report for a position in a file's SQL, and what the message is to start with.
func (o *Origin) Locate(sql string, position int) (line, column int, prefix string) {
	if o == nil || len(o.nodes) == 0 {
		line, column = parser.Locate(sql, position)
		return line, column, ""
	}
	after, _ := slices.BinarySearch(o.starts, position)
	n := o.nodes[max(after-1, 0)]
	line, column = parser.Locate(o.text, int(n.Offset)+1)
	return line, column, n.String() + ": "
}

// ReadSpec returns a file with the SQL of the sound nodes of a spec, and with its problems as Faults.
func ReadSpec(path, text string, vars map[string]string) *File {
	text = strings.TrimPrefix(text, "\ufeff")
	file, written := &File{Path: path, Origin: &Origin{text: text}}, &File{Path: path, SQL: text}
	spec, err := pipeline.Parse(text)
	if err != nil {
		file.Faults = []*Statement{written.fault(0, pgerr.From(err))}
		return file
	}
	spec.Bind(vars)
	statements, problems := spec.Translate()
	file.SQL = pipeline.Script(statements)
	start := 0
	for _, s := range statements {
		start += strings.Index(file.SQL[start:], s.SQL)
		file.Origin.nodes, file.Origin.starts = append(file.Origin.nodes, s.Node), append(file.Origin.starts, start)
		start += len(s.SQL)
	}
	for _, p := range problems {
		file.Faults = append(file.Faults, written.fault(0, p.Error()))
	}
	// What other files say of the nodes that have no statement is explained by the first fault.
	for _, n := range spec.Nodes {
		if file.Faults != nil && n.Props.Relation == "" && !slices.Contains(file.Origin.nodes, n) {
			file.Faults[0].defines = append(file.Faults[0].defines, name{text: n.Name})
		}
	}
	return file
}
