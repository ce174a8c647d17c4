package engine

import (
	"context"
	"time"

	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/system"
	sqlsystem "github.com/millrace-db/millrace/sql/functions/system"
)

// sessionInfo is what SQL functions can ask of a session.
type sessionInfo struct{ *execution }

func (s sessionInfo) Database() string    { return s.database.Name }
func (s sessionInfo) User() string        { return s.roleName(s.settings.Role) }
func (s sessionInfo) SessionUser() string { return s.roleName(s.settings.SessionRole) }

func (s sessionInfo) Schema() (string, bool) {
	if path := s.path(); len(path) > 0 {
		return path[0].Name, true
	}
	return "", false
}

func (s sessionInfo) Setting(name string) (string, error) {
	_, value, err := s.setting(name)
	return value, err
}

func (s sessionInfo) Sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

// Describer implements sqlsystem.CatalogSession.
func (s sessionInfo) Describer() sqlsystem.Catalog {
	return s.subjectAt(checkpoint.Moment{Catalog: s.catalog})
}

func (x *execution) subjectAt(moment checkpoint.Moment) system.Subject {
	return system.Subject{
		Moment: moment, Context: x.ctx, Database: x.database, Clock: x.engine.clock, Activity: &x.engine.activity,
		Key: x.engine.key, Session: sessionInfo{x}, Actor: x.actor(), Zone: x.settings.Zone,
	}
}
