package system

import (
	"cmp"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
)

// flow is the dataflow as a graph, with all that is watched of each relation. Nothing in it reads a relation's rows.
var flow = definition{
	name: "flow", rows: flowRow, columns: flowColumns,
	kinds: []catalog.Kind{catalog.Source, catalog.Table, catalog.PlainView, catalog.View, catalog.Sink},
}

var flowColumns = describe("", "id:int8 schema name kind state inputs:_int8 after:int8 connector connection:int8 "+
	"rows_in:int8 rows_out:int8 busy_seconds:float8 blocked_seconds:float8 lag:int8 watermark:timestamptz "+
	"state_bytes:int8 backlog_bytes:int8 rejected:int8 last_error engine consistency", nil).columns

var statusOf = map[catalog.Kind]*definition{catalog.Source: &sources, catalog.View: &views, catalog.Sink: &sinks}

func flowRow(s Subject, o *catalog.Object) ([][]any, error) {
	if !o.Flows() || o.ID < catalog.FirstID {
		return nil, nil
	}
	// A table with a connector has the state of its own source.
	connected := o
	if o.Kind == catalog.Table && o.IsDerived() {
		connected = s.Catalog.Object(o.Inputs[0])
	}
	r, err := s.statusByName(connected)
	if err != nil {
		return nil, err
	}
	inputs := []catalog.ID{}
	for _, input := range s.Catalog.Tributaries(o) {
		inputs = append(inputs, input.ID)
	}
	r.with(row{"id": o.ID, "schema": s.schemaOf(o), "name": o.Name, "kind": o.Kind, "inputs": inputs})
	if c := connected.Connector; c != nil {
		r["after"], r["connection"] = orNull(c.After), orNull(c.Indirect.Connection)
	} else if o.Webhook != nil {
		r["connector"], r["state"] = "webhook", choose(o.Webhook.Paused, "paused", "running")
	}
	if o.Kind != catalog.PlainView {
		meter := s.Activity.Meter(o.ID)
		r.with(row{
			"rows_in": meter.In.Load(), "rows_out": meter.Out.Load(), "state_bytes": s.Bytes(o.ID),
			"busy_seconds": time.Duration(meter.Busy.Load()), "blocked_seconds": time.Duration(meter.Blocked.Load()),
			"rejected": lazy(func() (any, error) { return s.rejectedBy(connected) }),
		})
	}
	values := make([]any, len(flowColumns))
	for i, c := range flowColumns {
		values[i] = r[c.Name]
	}
	return [][]any{values}, nil
}

// statusByName returns an object's row in sources, views or sinks.
func (s Subject) statusByName(o *catalog.Object) (row, error) {
	r, d := row{"state": "running"}, statusOf[o.Kind]
	if d == nil {
		return r, nil
	}
	rows, err := d.rows(s, o)
	for i := 0; i < len(d.columns) && err == nil; i++ {
		r[d.columns[i].Name] = rows[0][i]
	}
	return r, err
}

func (s Subject) rejectedBy(o *catalog.Object) (any, error) {
	if !s.Actor.SeesFailures(o) {
		return nil, nil
	}
	counts, err := rejects.Counts(s.Snapshot, o.ID)
	total, errorsErr := rejects.ErrorCount(s.Snapshot, o.ID)
	for _, count := range counts {
		total += count
	}
	return total, cmp.Or(err, errorsErr)
}
