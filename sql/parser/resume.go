package parser

import pg "github.com/pganalyze/pg_query_go/v6"

// ResumeView is ALTER MATERIALIZED VIEW ... RESUME.
type ResumeView struct {
	IfExists bool
	Name     *pg.RangeVar
}

const alterView = "ALTER MATERIALIZED VIEW"

func (c *cursor) atResumeView() bool {
	ahead := *c
	if !ahead.accept(alterView) {
		return false
	}
	ahead.accept("IF EXISTS")
	ahead.relation()
	return ahead.at("RESUME")
}

func (c *cursor) resumeView() *ResumeView {
	c.expect(alterView)
	resume := &ResumeView{IfExists: c.accept("IF EXISTS"), Name: c.relation()}
	c.expect("RESUME")
	return resume
}
