package flink

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// Job is what the cluster says of a job.
type Job struct {
	// State is Flink's word, or empty if it knows no such job.
	State    string
	Vertices []Vertex
}

// Vertex is a chain of a job's operators.
type Vertex struct {
	Status      string
	Parallelism int
}

// HasEnded reports whether the job will never write anything more.
func (j Job) HasEnded() bool {
	return slices.Contains([]string{"", "FINISHED", "CANCELED", "FAILED"}, j.State)
}

// IsRunning reports whether all the job's tasks are at work.
func (j Job) IsRunning() bool {
	isAmiss := func(v Vertex) bool { return v.Status != "RUNNING" && v.Status != "FINISHED" }
	return j.State == "RUNNING" && !slices.ContainsFunc(j.Vertices, isAmiss)
}

// AwaitsSlots reports whether the job's tasks have yet to be given a place.
func (j Job) AwaitsSlots() bool {
	isUnplaced := func(v Vertex) bool { return v.Status == "CREATED" || v.Status == "SCHEDULED" }
	return j.State == "RUNNING" && slices.ContainsFunc(j.Vertices, isUnplaced)
}

// Parallelism returns how many slots the job takes.
func (j Job) Parallelism() (most int) {
	for _, v := range j.Vertices {
		most = max(most, v.Parallelism)
	}
	return most
}

// Job asks after a job.
func (c *Cluster) Job(ctx context.Context, id string) (j Job, _ error) {
	// The details come from a cache, and can be some seconds old.
	var now struct{ Status string }
	err := c.call(ctx, http.MethodGet, "/jobs/"+id+"/status", nil, &now)
	if err == nil && now.Status == "RUNNING" {
		err = c.call(ctx, http.MethodGet, "/jobs/"+id, nil, &j)
	}
	if isUnknownJob(err) {
		return Job{}, nil
	}
	if j.State = now.Status; err == nil && j.State == "" {
		err = c.unreachable(errNoJobManager)
	}
	return j, err
}

// Setback returns why a job last failed, unless it has completed a checkpoint since, or the cluster does not say.
func (c *Cluster) Setback(ctx context.Context, id string) error {
	var report struct {
		ExceptionHistory struct {
			Entries []struct {
				Stacktrace string
				Timestamp  int64
			}
		}
		Latest struct {
			Completed struct {
				Began int64 `json:"trigger_timestamp"`
			}
		}
	}
	_ = c.call(ctx, http.MethodGet, "/jobs/"+id+"/exceptions?maxExceptions=1", nil, &report)
	_ = c.call(ctx, http.MethodGet, "/jobs/"+id+"/checkpoints", nil, &report)
	entries := report.ExceptionHistory.Entries
	if len(entries) > 0 && entries[0].Timestamp > report.Latest.Completed.Began {
		return errors.New(rootCause(entries[0].Stacktrace))
	}
	return nil
}

// Cancel asks a job to end.
func (c *Cluster) Cancel(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPatch, "/jobs/"+id+"?mode=cancel", nil, nil)
}

// Stop asks a job to end with a savepoint, and fails once it is known that it will not. To ask again does no harm.
func (e *Engine) Stop(ctx context.Context, identity string, epoch int64) error {
	id, folder := JobID(identity, epoch), fmt.Sprintf("%s/%d/%s", e.folderOf(identity), epoch, savepointsFolder)
	request := map[string]any{"targetDirectory": folder, "drain": false, "triggerId": id}
	if err := e.call(ctx, http.MethodPost, "/jobs/"+id+"/stop", request, nil); err != nil {
		return err
	}
	var progress struct {
		Operation struct {
			Failure struct {
				Trace string `json:"stack-trace"`
			} `json:"failure-cause"`
		}
	}
	err := e.call(ctx, http.MethodGet, "/jobs/"+id+"/savepoints/"+id, nil, &progress)
	if trace := progress.Operation.Failure.Trace; trace != "" {
		return fmt.Errorf("the savepoint failed: %s", rootCause(trace))
	}
	return err
}
