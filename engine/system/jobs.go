package system

import (
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/runs"
)

var jobs = describe("jobs", "schema name state owner schedule time_zone search_path:_text paused:bool "+
	"next_run_at:timestamptz last_run:int8 last_state statement", jobRows)

func jobRows(s Subject) []row {
	latest := map[catalog.ID]runs.Record{}
	for _, r := range s.Activity.Runs.Records(s.Database.ID) {
		latest[r.Subject] = r
	}
	return oneEach(func(s Subject, o *catalog.Object) row {
		last, state := latest[o.ID], "idle"
		switch {
		case last.State == runs.Running:
			state = "running"
		case o.Duty.Paused:
			state = "paused"
		case o.Duty.Schedule != "":
			state = "scheduled"
		}
		return row{
			"schema": s.schemaOf(o), "name": o.Name, "state": state, "owner": s.ownerName(o),
			"schedule": orNull(o.Duty.Schedule), "time_zone": o.Zone, "next_run_at": orNull(s.Activity.Timetable.Due(o.ID)),
			"search_path": o.Path, "paused": o.Duty.Paused,
			"last_run": orNull(last.ID), "last_state": orNull(last.State),
			"statement": choose(s.Actor.Knows(o), o.Duty.Script, Withheld),
		}
	}, catalog.Job)(s)
}

var runHistory = describe("runs", "id:int8 kind schema name state owner started_by started_at:timestamptz "+
	"ended_at:timestamptz rows:int8 sqlstate error log", runRows)

func runRows(s Subject) (rows []row) {
	for _, r := range s.Activity.Runs.Records(s.Database.ID) {
		described := row{
			"id": r.ID, "kind": r.Kind, "schema": r.Schema, "name": r.Name, "state": r.State,
			"owner": s.RoleName(OID(r.Owner)), "started_at": r.Started, "ended_at": orNull(r.Ended), "log": Withheld,
		}
		subject := s.Catalog.Object(r.Subject)
		if subject != nil {
			described["schema"], described["name"] = s.schemaOf(subject), subject.Name
		}
		if r.Starter != 0 {
			described["started_by"] = s.RoleName(OID(r.Starter))
		}
		if r.Err != nil {
			described["sqlstate"], described["error"] = r.Err.Code, Withheld
		}
		// An error can quote rows. Whoever may run a job is given its errors anyway.
		if s.Actor.ActsAs(r.Owner) || r.Kind == runs.Job && subject != nil && s.Actor.Knows(subject) {
			described["rows"] = r.Rows
			described["log"] = lazy(func() (any, error) { return strings.Join(r.Log, "\n"), nil })
			if r.Err != nil {
				described["error"] = r.Err.Message
			}
		}
		rows = append(rows, described)
	}
	return rows
}

var pipelines = describe("pipelines", "schema name owner spec:json", oneEach(pipelineRow, catalog.Pipeline))

func pipelineRow(s Subject, o *catalog.Object) row {
	return row{
		"schema": s.schemaOf(o), "name": o.Name, "owner": s.ownerName(o), "spec": choose[any](s.Actor.Knows(o), o.Spec, nil),
	}
}
