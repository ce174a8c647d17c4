package engine

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) set(stmt *pg.VariableSetStmt) (string, error) {
	if !x.block.explicit && !x.block.scripted && (stmt.IsLocal || stmt.Name == "TRANSACTION") {
		x.warn(
			pgerr.New(pgerr.NoActiveTransaction, "SET LOCAL and SET TRANSACTION last only until the end of the transaction"),
		)
	}
	switch {
	case stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		x.settings = x.initial.Acting(x.settings.Identity)
		x.block.ifCommitted = x.initial.Acting(x.block.ifCommitted.Identity)
		return "RESET", nil
	case stmt.Kind == pg.VariableSetKind_VAR_RESET:
		return "RESET", x.reset(stmt.Name, stmt.IsLocal)
	case stmt.Kind == pg.VariableSetKind_VAR_SET_DEFAULT:
		return "SET", x.reset(stmt.Name, stmt.IsLocal)
	case stmt.Kind == pg.VariableSetKind_VAR_SET_VALUE:
		value, err := settingText(stmt)
		if err != nil {
			return "", err
		}
		return "SET", x.assign(stmt.Name, value, stmt.IsLocal)
	case stmt.Name == "TRANSACTION":
		return "SET", eachMode(stmt.Args, x.setMode)
	case stmt.Name == "SESSION CHARACTERISTICS":
		return "SET", eachMode(stmt.Args, func(name, value string) error { return x.assign("default_"+name, value, false) })
	}
	return "", pgerr.Unsupported("this form of SET")
}

func (x *execution) reset(name string, local bool) error {
	return x.assign(name, sessionInfo{x}.InitialSetting(name), local)
}

// InitialSetting implements system.Live. A parameter with none is either the user's own, or one that assign refuses.
func (s sessionInfo) InitialSetting(name string) string {
	switch strings.ToLower(name) {
	case isolationMode:
		return string(settings.ReadCommitted)
	case readOnlyMode:
		return settings.OnOff(false)
	}
	_, value, _ := s.initial.Get(name)
	return value
}

// SetConfig is set_config().
func (s sessionInfo) SetConfig(name string, value *string, local bool) (string, error) {
	if value == nil {
		value = new(s.InitialSetting(name))
	}
	if err := s.assign(name, *value, local); err != nil {
		return "", err
	}
	return s.Setting(name)
}

func planShowAll() plan {
	return textPlan("SHOW", []string{"name", "setting", "description"}, func(x *execution) (rows [][]string, _ error) {
		for _, p := range settings.List() {
			_, value, err := x.setting(p.Name)
			if err != nil {
				return nil, err
			}
			rows = append(rows, []string{p.Name, value, p.Doc})
		}
		return rows, nil
	})
}

func (x *execution) assign(name, value string, local bool) error {
	if name = strings.ToLower(name); name == isolationMode || name == readOnlyMode {
		return x.setMode(name, value)
	}
	changed, err := x.setIn(x.settings, name, value)
	if err != nil {
		return err
	}
	lasting := x.block.ifCommitted
	if !local {
		if lasting, err = x.setIn(lasting, name, value); err != nil {
			return err
		}
	}
	x.settings, x.block.ifCommitted = changed, lasting
	return nil
}

func settingText(stmt *pg.VariableSetStmt) (string, error) {
	parts := make([]string, len(stmt.Args))
	for i, arg := range stmt.Args {
		if arg.GetAConst() == nil {
			return "", pgerr.Unsupported("an interval as the value of a setting").
				Hintf("Give a zone's name or a number of hours.")
		}
		if parts[i] = constantText(arg.GetAConst()); stmt.Name == "search_path" {
			parts[i] = parser.QuoteIdentifier(parts[i])
		}
	}
	return strings.Join(parts, ", "), nil
}

func constantText(c *pg.A_Const) string {
	if number := c.GetIval(); number != nil {
		return strconv.Itoa(int(number.Ival))
	}
	return c.GetSval().GetSval() + c.GetFval().GetFval()
}

func (x *execution) discard(stmt *pg.DiscardStmt) (string, error) {
	switch stmt.Target {
	case pg.DiscardMode_DISCARD_ALL:
	case pg.DiscardMode_DISCARD_SEQUENCES:
		x.forgetSequences()
		return "DISCARD SEQUENCES", nil
	case pg.DiscardMode_DISCARD_TEMP:
		x.discardTemporary()
		return "DISCARD TEMP", nil
	default:
		x.cache = statementCache{}
		return "DISCARD PLANS", nil
	}
	if x.block.explicit {
		return "", pgerr.New(pgerr.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
	}
	x.settings, x.block.ifCommitted = x.initial, x.initial
	x.closeCursors(everyCursor)
	clear(x.statements)
	x.discardTemporary()
	x.releaseAdvisory()
	x.forgetSequences()
	return "DISCARD ALL", nil
}

// setting returns a parameter's usual spelling and its value.
func (s *Session) setting(name string) (spelling, value string, _ error) {
	switch name = strings.ToLower(name); {
	case name == readOnlyMode:
		return name, settings.OnOff(s.open().readOnly), nil
	case name != isolationMode:
		return s.settings.Get(name)
	}
	return name, string(s.open().isolation), nil
}
