package system

import (
	"cmp"
	"net/netip"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/sql/types"
)

// Live is what the session that asks knows of itself and of the others.
type Live interface {
	// Setting returns a parameter's value, and InitialSetting the one that RESET goes back to.
	Setting(name string) (string, error)
	InitialSetting(name string) string
	Processes() []Process
	PreparedStatements() []PreparedStatement
	Cursors() []Cursor
}

// Process is a session as others see it. A time is zero if there has been no such event.
type Process struct {
	ID             int32
	Database, Role catalog.ID
	Application    string
	Address        netip.AddrPort
	// Query is the running statement or the last, with its secrets masked.
	State, Query                                            string
	Started, TransactionStarted, QueryStarted, StateChanged time.Time
}

// PreparedStatement is a statement that PREPARE or the protocol has given a name.
type PreparedStatement struct {
	Name, Text string
	Prepared   time.Time
	Parameters []types.Kind
	FromSQL    bool
	Runs       int64
}

// Cursor is an open cursor.
type Cursor struct {
	Name, Text               string
	Held, Binary, Scrollable bool
	Declared                 time.Time
}

func cursorRows(s Subject) (rows []row) {
	for _, c := range s.Session.Cursors() {
		rows = append(rows, row{
			"name": c.Name, "statement": c.Text, "is_holdable": c.Held, "is_binary": c.Binary,
			"is_scrollable": c.Scrollable, "creation_time": c.Declared,
		})
	}
	return rows
}

func preparedStatementRows(s Subject) (rows []row) {
	for _, p := range s.Session.PreparedStatements() {
		parameters := make([]types.Reg, len(p.Parameters))
		for i, kind := range p.Parameters {
			parameters[i] = s.regtype(kind)
		}
		rows = append(rows, row{
			"name": p.Name, "statement": p.Text, "prepare_time": p.Prepared, "parameter_types": parameters,
			"from_sql": p.FromSQL, "generic_plans": p.Runs, "custom_plans": 0,
		})
	}
	return rows
}

func settingRows(s Subject) (rows []row) {
	for _, p := range settings.List() {
		value, _ := s.Session.Setting(p.Name) // All that are listed have one.
		initial := s.Session.InitialSetting(p.Name)
		boot := choose(p.Fixed, value, cmp.Or(p.Default, choose(p.Kind == "string", "", initial)))
		r := row{
			"name": p.Name, "setting": p.InUnit(value), "unit": orNull(p.Unit), "short_desc": p.Doc, "vartype": p.Kind,
			"category": choose(p.Fixed, "Preset Options", "Client Connection Defaults"),
			"context":  choose(p.Fixed, "internal", "user"), "enumvals": listOrNull(p.Choices),
			"source":   choose(value != initial, "session", choose(value != boot, "client", "default")),
			"boot_val": p.InUnit(boot), "reset_val": p.InUnit(initial), "pending_restart": false,
		}
		if p.Kind == "integer" {
			r["min_val"], r["max_val"] = strconv.Itoa(p.Least), strconv.Itoa(p.Most)
		}
		rows = append(rows, r)
	}
	return rows
}

func processRows(s Subject) (rows []row) {
	nameOf := func(o *catalog.Object) any {
		if o == nil {
			return nil
		}
		return o.Name
	}
	for _, p := range s.Session.Processes() {
		r := row{
			"datid": p.Database, "datname": nameOf(s.Catalog.Object(p.Database)), "pid": p.ID, "usesysid": p.Role,
			"usename": nameOf(s.Catalog.Role(p.Role)), "application_name": p.Application, "query": Withheld,
		}
		if s.Actor.ActsAs(p.Role) || s.Actor.ActsAs(catalog.ReadAllStats) {
			r = r.with(privateActivity(p))
		}
		rows = append(rows, r)
	}
	return rows
}

func privateActivity(p Process) row {
	r := row{
		"backend_start": p.Started, "xact_start": orNull(p.TransactionStarted), "query_start": orNull(p.QueryStarted),
		"state_change": p.StateChanged, "state": p.State, "query": p.Query, "backend_type": "client backend",
	}
	if p.Address.IsValid() {
		r["client_addr"], r["client_port"] = types.HostInet(p.Address.Addr()), p.Address.Port()
	}
	if p.State != "active" {
		r["wait_event_type"], r["wait_event"] = "Client", "ClientRead"
	}
	return r
}
