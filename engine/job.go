package engine

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/runs"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) createJob(stmt *parser.CreateJob) (string, error) {
	const tag = "CREATE JOB"
	duty := &catalog.Duty{Script: stmt.Body.Text, Schedule: stmt.Schedule.Text}
	if stmt.Node != nil {
		duty.Script = x.statement.Text[stmt.Body.Location-x.statement.Offset:]
	}
	return tag, x.createOrReplace(tag, head{catalog.Job, stmt.Name, stmt.IfNotExists}, stmt.Replace,
		func(job, old *catalog.Object) error {
			job.Duty, job.Zone, job.Path = duty, x.Zone().String(), x.pathNames()
			duty.Paused = old != nil && old.Duty.Paused
			if err := x.checkSchedule(stmt.Schedule); err != nil {
				return err
			}
			err := x.checkScript(duty.Script)
			if err == nil {
				return nil
			}
			placed := *pgerr.From(err)
			if placed.Position == 0 || stmt.Node == nil { // Quoting has moved what is in a string.
				placed.Position = 1
			}
			placed.Position += int(stmt.Body.Location)
			return &placed
		})
}

// createOrReplace makes an object that nothing can depend on. The one that it replaces may be nil.
func (x *execution) createOrReplace(
	tag string, head head, replace bool, define func(o, old *catalog.Object) error,
) error {
	schema, err := x.schemaToCreateIn(head.name)
	if err = cmp.Or(x.mayWrite(tag), err); err != nil {
		return err
	}
	if old := x.catalog.FindNamed(head.kind, schema.ID, head.name.Relname); old != nil && replace {
		o := *old
		if err := x.actor().NeedOwner(old); err != nil {
			return err
		}
		if err := define(&o, old); err != nil {
			return err
		}
		return x.apply(catalog.Change{Altered: []catalog.Alteration{{From: old, To: &o}}})
	}
	o, err := x.newNamed(tag, head)
	if o == nil {
		return err
	}
	if err := define(o, nil); err != nil {
		return err
	}
	return x.add(o)
}

func (x *execution) checkSchedule(schedule parser.Name) error {
	if schedule.Text == "" {
		return nil
	}
	if _, err := runs.Next(schedule.Text, timeOf(x.engine.timeOfDay())); err != nil {
		return pgerr.From(err).At(schedule.Location)
	}
	return nil
}

// checkScript refuses what no run could do. It plans the statements up to the first that may define something.
func (x *execution) checkScript(script string) error {
	statements, err := parser.Parse(script)
	if err == nil && len(statements) == 0 {
		err = pgerr.New(pgerr.SyntaxError, "the job has no statement")
	}
	stranger := x.twin(deafClient{}) // Like a run, it has none of this session's temporary tables.
	defer stranger.Close()
	plans := !x.settings.DefersBodies
	for i := 0; i < len(statements) && err == nil; i++ {
		stmt := statements[i]
		if refusal := refuseInJob(stmt); refusal != nil {
			return refusal.At(stmt.Offset)
		}
		if plans = plans && !defines(stmt); plans {
			_, err = stranger.prepare(x.now, stmt, nil, false)
		}
	}
	return err
}

func refuseInJob(stmt parser.Statement) *pgerr.Error {
	if stmt.MayHoldSecret() && parser.Mask(stmt.Text) != stmt.Text {
		return pgerr.Unsupported("a password or a secret in a job").
			Hintf("A job is stored as it is written. Use CREATE SECRET beforehand, and name that.")
	}
	switch node := stmt.Node.(type) {
	case *pg.TransactionStmt:
		return pgerr.Unsupported("%s in a job", commandName(stmt.Text)).Hintf("Each run is one transaction.")
	case *pg.CopyStmt, *parser.Backup:
		return pgerr.Unsupported("%s in a job", commandName(stmt.Text)).
			Hintf("A job has no client. To move rows in or out, let it run a pipeline or read a source.")
	case *parser.Subscribe:
		return pgerr.Unsupported("SUBSCRIBE in a job").Hintf("It would never end. Create a sink.")
	case *parser.CreateJob:
		return pgerr.Unsupported("a job that creates a job").At(node.Name.Location)
	}
	return nil
}

func (x *execution) alterJob(stmt *parser.AlterJob) (string, error) {
	const tag = "ALTER JOB"
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	job, err := x.find(subject{kind: catalog.Job, name: stmt.Name, ifExists: stmt.IfExists})
	if job == nil {
		return tag, err
	}
	duty := *job.Duty
	if stmt.Schedule == nil {
		duty.Paused = stmt.Pause
	} else {
		duty.Schedule, err = stmt.Schedule.Text, x.checkSchedule(*stmt.Schedule)
	}
	if err != nil {
		return "", err
	}
	return tag, x.amend(job, func(o *catalog.Object) { o.Duty = &duty })
}
