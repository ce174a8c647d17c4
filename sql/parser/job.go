package parser

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// CreateJob is CREATE [OR REPLACE] JOB.
type CreateJob struct {
	Name                 *pg.RangeVar
	IfNotExists, Replace bool
	// Schedule has no text if there is none.
	Schedule Name
	// Node is the statement that starts at Body's location. If a script is given in quotes, it is Body's text instead.
	Node any
	Body Name
}

// AlterJob is ALTER JOB. It sets the schedule, which may have no text, or else pauses or resumes.
type AlterJob struct {
	IfExists bool
	Name     *pg.RangeVar
	Schedule *Name
	Pause    bool
}

// CreatePipeline is CREATE [OR REPLACE] PIPELINE.
type CreatePipeline struct {
	Name                 *pg.RangeVar
	IfNotExists, Replace bool
	Spec                 Name
}

// Run is RUN JOB or RUN PIPELINE.
type Run struct {
	Kind   ObjectKind
	Name   *pg.RangeVar
	NoWait bool
}

// Cancel is CANCEL JOB or, if Job is nil, CANCEL RUN.
type Cancel struct {
	Job *pg.RangeVar
	Run uint64
}

func (c *cursor) createJob(replace bool) *CreateJob {
	job := &CreateJob{Replace: replace, IfNotExists: !replace && c.ifNotExists(), Name: c.relation()}
	if c.accept("SCHEDULE") {
		job.Schedule = c.schedule()
	}
	c.expect("AS")
	if isString(c.peek()) {
		job.Body = c.quoted()
		return job
	}
	job.Body.Location = c.location()
	c.refuse("a job that creates a job", "CREATE JOB", "CREATE OR REPLACE JOB")
	if c.atEnd() {
		c.unexpected()
	} else if job.Node = c.command(); job.Node == nil {
		if node := c.fragment(" ", c.last(), ""); node != nil {
			job.Node = unwrap(node)
		}
	}
	return job
}

func (c *cursor) schedule() Name {
	schedule := c.quoted()
	if schedule.Text == "" {
		c.fail(pgerr.New(pgerr.InvalidParameterValue, "the schedule is empty").At(schedule.Location))
	}
	return schedule
}

// quoted reads a string constant.
func (c *cursor) quoted() Name {
	location := c.location()
	if !isString(c.peek()) {
		c.unexpected()
	}
	return Name{c.stringConstant(), location}
}

func (c *cursor) alterJob() *AlterJob {
	alter := &AlterJob{IfExists: c.accept("IF EXISTS"), Name: c.relation()}
	switch {
	case c.accept("SCHEDULE NONE"):
		alter.Schedule = &Name{}
	case c.accept("SCHEDULE"):
		alter.Schedule = new(c.schedule())
	case c.accept("PAUSE"):
		alter.Pause = true
	default:
		c.expect("RESUME")
	}
	return alter
}

func (c *cursor) createPipeline(replace bool) *CreatePipeline {
	pipeline := &CreatePipeline{Replace: replace, IfNotExists: !replace && c.ifNotExists(), Name: c.relation()}
	c.expect("AS")
	pipeline.Spec = c.quoted()
	return pipeline
}

func (c *cursor) run() *Run {
	if c.accept("PIPELINE") {
		return &Run{Kind: Pipeline, Name: c.relation()}
	}
	c.expect("JOB")
	return &Run{Kind: Job, Name: c.relation(), NoWait: c.accept("NOWAIT")}
}

func (c *cursor) cancel() *Cancel {
	if c.accept("JOB") {
		return &Cancel{Job: c.relation()}
	}
	c.expect("RUN")
	run, err := strconv.ParseUint(c.text(c.next), 10, 63)
	if err != nil {
		c.unexpected()
	} else {
		c.next++
	}
	return &Cancel{Run: run}
}
