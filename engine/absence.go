package engine

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// sourceColumn identifies a column of a source.
type sourceColumn struct {
	source catalog.ID
	column int
}

// warnAbsent warns of the columns of a source that no record has. Only a statement that itself asks for one repeats the
// warning, and under Bounded, whose warnings all go to one place, none does.
func (s *Session) warnAbsent(o *catalog.Object, columns []int, asked bool) {
	for _, column := range columns {
		_, told := s.engine.toldAbsent.Swap(sourceColumn{o.ID, column}, true)
		if !told || asked && !s.engine.options.Bounded {
			s.warn(pgerr.New(pgerr.Warning, "no record of %s has the field %q", o, o.Columns[column].Name).
				Hintf("Check the column's name against the data."))
		}
	}
}

// absentNow returns the columns that no record of a source had by an epoch.
func absentNow(now checkpoint.Moment, o *catalog.Object) []int {
	frontier, _ := exec.StoredFrontier(now.Snapshot, o.ID) // a store that cannot be read fails louder than this
	return frontier.Absent(o)
}

// readBy returns those of some columns of a source that a relation reads.
func readBy(reader, source *catalog.Object, columns []int) []int {
	root, err := physical.Decode(reader.Plan)
	if err != nil {
		return nil
	}
	var read []int
	root.Walk(func(n *physical.Node) {
		if scan, ok := n.Op.(*physical.Scan); ok && scan.Relation == source.ID {
			read = append(read, scan.Columns...)
		}
	})
	for _, column := range slices.Clone(read) {
		if generated := source.Columns[column].Generated; generated != nil {
			generated.EachColumn(func(input int) { read = append(read, input) })
		}
	}
	return slices.DeleteFunc(columns, func(column int) bool { return !slices.Contains(read, column) })
}
