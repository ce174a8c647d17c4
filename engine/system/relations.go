package system

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/sql/types"
)

var rejecting = []catalog.Kind{catalog.Source, catalog.Table, catalog.View, catalog.Sink}

// rejections is rejected_rows without the rows on which expressions fail, which only views and sinks have.
var rejections = definition{
	kinds: []catalog.Kind{catalog.Source, catalog.Table}, rows: rejectedRows, columns: catalog.Rejections.Visible(),
}

// definitions is mr_catalog. Their OIDs follow from their places, so a new one goes last.
var definitions = []definition{
	{name: catalog.Rejections.Name, kinds: rejecting, rows: rejectedRows, columns: rejections.columns},
	{
		name: "rejected_counts", kinds: rejecting, rows: rejectedCounts,
		columns: []types.Column{column("relation", types.Text), column("reason", types.Text), column("count", types.Int8)},
	},
	sources,
	operators,
	backfills,
	views,
	sinks,
	connectorManifests, encodingManifests, optionManifests,
	jobs, runHistory, pipelines, flow, objectList, grantList, status, health, incidents, deployments,
}

func rejectedRows(s Subject, o *catalog.Object) (rows [][]any, _ error) {
	if !s.Actor.SeesFailures(o) {
		return nil, nil
	}
	records, err := rejects.Records(s.Snapshot, o.ID)
	for _, r := range records {
		rows = append(rows, []any{s.nameOf(o), r.Reason, r.Position, r.Message, r.Payload, r.At})
	}
	failing, errorsErr := rejects.ErrorRows(s.Snapshot, o.ID, math.MaxInt)
	for _, r := range failing {
		row := []any{s.nameOf(o), rejects.ReasonError, nil, r.Err.Message, r.Row, nil}
		rows = append(rows, slices.Repeat([][]any{row}, int(min(r.Count, int64(max(rejects.Kept-len(rows), 0)))))...)
	}
	return rows, cmp.Or(err, errorsErr)
}

func rejectedCounts(s Subject, o *catalog.Object) (rows [][]any, _ error) {
	if !s.Actor.SeesFailures(o) {
		return nil, nil
	}
	counts, err := rejects.Counts(s.Snapshot, o.ID)
	failing, errorsErr := rejects.ErrorCount(s.Snapshot, o.ID)
	if failing > 0 {
		counts[rejects.ReasonError] = failing
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, []any{s.nameOf(o), reason, counts[reason]})
	}
	return rows, cmp.Or(err, errorsErr)
}

// Withheld stands for text that the role may not see.
const Withheld = "<insufficient privilege>"

func statusColumns(own ...types.Column) []types.Column {
	common := []types.Column{column("schema", types.Text), column("name", types.Text), column("state", types.Text)}
	return slices.Concat(common, own, []types.Column{column("last_error", types.Text)})
}

// statusRow describes an object that is in some state, unless it has been stopped, or is running but failing.
func (s Subject) statusRow(o *catalog.Object, state string, failing error, own ...any) [][]any {
	var lastError any
	if stopped := rejects.Stopped(s.Snapshot, o); stopped != nil {
		if state, lastError = "stopped", connectors.ValidText(stopped.Error()); o.Kind == catalog.View {
			state = "failed"
		}
	} else if failing != nil {
		if lastError = connectors.ValidText(failing.Error()); state == "running" {
			state = "failing"
		}
	}
	if lastError != nil && !s.Actor.SeesFailures(o) {
		lastError = Withheld
	}
	return [][]any{slices.Concat([]any{s.schemaOf(o), o.Name, state}, own, []any{lastError})}
}

var sinks = definition{
	name: "sinks", kinds: []catalog.Kind{catalog.Sink}, rows: sinkRow,
	columns: withPlacement(statusColumns(
		column("connector", types.Text), column("state_bytes", types.Int8),
		column("backlog_bytes", types.Int8), column("delivered_epoch", types.Int8),
	)),
}

func sinkRow(s Subject, o *catalog.Object) ([][]any, error) {
	state, status, delivered := "running", s.Clock.SinkStatus(o.ID), any(nil)
	if s.isPaused(o) {
		state = "paused"
	} else if status.Ahead {
		state = "stopped"
	} else if cause := s.awaitedBy(o); cause != nil && status.Err == nil {
		state, status.Err = "waiting", cause
	}
	if status.Delivered > 0 {
		delivered = int64(status.Delivered)
	}
	return s.placedRow(o, state, status.Err, o.Connector.Name, s.Bytes(o.ID), status.Waiting, delivered), nil
}

// awaitedBy says which of the sinks that one comes after is not delivering and why, or returns nil.
func (s Subject) awaitedBy(o *catalog.Object) error {
	leader := s.Catalog.Object(o.Connector.After)
	if leader == nil {
		return nil
	}
	if stopped := rejects.Stopped(s.Snapshot, leader); stopped != nil {
		return stopped
	}
	if s.isPaused(leader) {
		return fmt.Errorf("%s is paused", leader)
	}
	if err := s.Clock.SinkStatus(leader.ID).Err; err != nil {
		return exec.Blame(leader, err)
	}
	return s.awaitedBy(leader)
}
