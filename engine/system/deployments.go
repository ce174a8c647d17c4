package system

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/sql/types"
)

// deployments has the job of each view and sink that runs on Flink.
var deployments = definition{
	name: "deployments", kinds: []catalog.Kind{catalog.View, catalog.Sink}, rows: deploymentRow,
	columns: statusColumns(
		column("engine", types.Text), column("id", types.Text), column("epoch", types.Int8),
		column("job_id", types.Text), column("parallelism", types.Int8), column("checkpoint", types.Int8),
		column("unread_bytes", types.Int8), column("unread_pieces", types.Int8),
	),
}

func deploymentRow(s Subject, o *catalog.Object) ([][]any, error) {
	if o.Remote == nil {
		return nil, nil
	}
	job := s.Activity.Fleet.Status(o)
	return s.statusRow(o, string(job.State), job.Err, s.engineOf(o), o.Remote.Identity, orNull(job.Epoch),
		orNull(job.JobID), orNull(int64(job.Parallelism)), orNull(job.Checkpoint), job.Unread, job.Pieces), nil
}

func (s Subject) engineOf(o *catalog.Object) any {
	if o.Remote == nil {
		return nil
	}
	engine := s.Catalog.Object(o.Remote.Engine)
	return engine.NameIn(s.Catalog.Object(engine.Parent))
}

// withPlacement adds the columns that say where a view or sink runs.
func withPlacement(columns []types.Column) []types.Column {
	return slices.Concat(columns, []types.Column{column("engine", types.Text), column("consistency", types.Text)})
}

// placedRow is statusRow with those columns. One that is otherwise running has the state of its job.
func (s Subject) placedRow(o *catalog.Object, state string, failing error, own ...any) [][]any {
	if o.Remote != nil && failing == nil {
		if job := s.Activity.Fleet.Status(o); state == "running" || job.State != remote.Running {
			state, failing = string(job.State), job.Err
		}
	}
	rows := s.statusRow(o, state, failing, own...)
	return [][]any{append(rows[0], s.engineOf(o), choose(s.Catalog.IsEventual(o), "eventual", "immediate"))}
}
