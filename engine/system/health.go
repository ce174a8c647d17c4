package system

import (
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/engine/monitor"
)

const sampleColumns = "at:timestamptz epoch:int8 rows_in:int8 commits:int8 commit_seconds:float8 cpu_seconds:float8 " +
	"memory_bytes:int8 store_bytes:int8 sessions:int4 failing:int4"

func sampleRow(s monitor.Sample) row {
	return row{
		"at": s.At, "epoch": s.Epoch, "rows_in": s.Rows, "commits": s.Commits, "commit_seconds": s.CommitTime,
		"cpu_seconds": s.CPUTime, "memory_bytes": s.MemoryBytes, "store_bytes": s.StoreBytes, "sessions": s.Sessions,
		"failing": s.Failing,
	}
}

var status = describe("status", sampleColumns+" started_at:timestamptz workers:int4 memory_limit:int8 disk_full:bool",
	func(s Subject) []row {
		a := s.Activity
		return []row{sampleRow(a.Monitor.Now()).with(row{
			"started_at": a.Monitor.Started, "workers": a.Workers, "memory_limit": a.Memory, "disk_full": s.Clock.IsFull(),
		})}
	})

var health = describe("health", sampleColumns, func(s Subject) (rows []row) {
	samples, _ := s.Activity.Monitor.History()
	for _, sample := range samples {
		rows = append(rows, sampleRow(sample))
	}
	return rows
})

var incidents = describe("incidents", "relation:int8 schema name began_at:timestamptz ended_at:timestamptz error",
	incidentRows)

func incidentRows(s Subject) (rows []row) {
	_, all := s.Activity.Monitor.History()
	for _, incident := range all {
		o := s.directory().Object(OID(incident.Object))
		if o == nil {
			continue
		}
		rows = append(rows, row{
			"relation": s.Catalog.Whole(o).ID, "schema": s.schemaOf(o), "name": s.Catalog.Whole(o).Name,
			"began_at": incident.Began, "ended_at": orNull(incident.Ended),
			"error": choose(s.Actor.SeesFailures(o), connectors.ValidText(incident.Err.Error()), Withheld),
		})
	}
	return rows
}
