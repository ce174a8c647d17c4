package flink

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/sql/pgerr"
)

//go:embed runner.jar
var runner []byte

// MaxParallelism is the number of key groups, which a job's state is divided into for life.
const MaxParallelism = 256

// Deployment is one epoch of a view's job.
type Deployment struct {
	// Identity names the view's folder, and Name is what Flink calls the job.
	Identity, Name string
	Epoch          int64
	Script         script.Script
	// Parallelism is 0 for the cluster's default.
	Parallelism int
	// Restore is the checkpoint to start from, within the view's folder, if there is one.
	Restore string
}

// JobID returns Flink's identifier for the job of an epoch. Since it is known beforehand, no job is ever lost track of,
// and none can be submitted twice.
func JobID(identity string, epoch int64) string {
	return fmt.Sprintf("%x", xxh3.HashString128Seed(identity, uint64(epoch)).Bytes())
}

// Try has the JobManager plan a job, and run nothing.
func (e *Engine) Try(ctx context.Context, d Deployment) error {
	return e.submit(ctx, "plan", e.request(d))
}

// Run starts a job.
func (e *Engine) Run(ctx context.Context, d Deployment) error {
	request := e.request(d)
	if request["parallelism"] = d.Parallelism; d.Parallelism == 0 {
		request["parallelism"] = e.defaultParallelism(ctx)
	}
	if request["jobId"] = JobID(d.Identity, d.Epoch); d.Restore != "" {
		request["savepointPath"], request["claimMode"] = e.folderOf(d.Identity)+"/"+d.Restore, "NO_CLAIM"
	}
	return e.submit(ctx, "run", request)
}

// defaultParallelism has to be asked for, since a job that comes by the REST API would get 1 whatever that is.
func (c *Cluster) defaultParallelism(ctx context.Context) int {
	var settings []struct{ Key, Value string }
	_ = c.call(ctx, http.MethodGet, "/jobmanager/config", nil, &settings) // the next call will fail too
	for _, s := range settings {
		if n, err := strconv.Atoi(s.Value); s.Key == "parallelism.default" && err == nil {
			return max(min(n, MaxParallelism), 1)
		}
	}
	return 1
}

func (e *Engine) folderOf(identity string) string { return e.staging + "/" + identity }

func (e *Engine) submit(ctx context.Context, verb string, request map[string]any) error {
	jar, err := e.install(ctx)
	if err != nil {
		return err
	}
	return e.call(ctx, http.MethodPost, "/jars/"+url.PathEscape(jar)+"/"+verb, request, nil)
}

func (e *Engine) request(d Deployment) map[string]any {
	folder := e.folderOf(d.Identity)
	argument, _ := json.Marshal(map[string]any{ // plain data always marshals
		"name": d.Name, "script": d.Script, "staging": map[string]any{"folder": folder, "epoch": d.Epoch},
	})
	settings := map[string]string{
		"execution.checkpointing.interval": fmt.Sprint(e.interval.Milliseconds(), " ms"),
		"execution.checkpointing.dir":      fmt.Sprintf("%s/%d/%s", folder, d.Epoch, checkpointsFolder),
		"pipeline.object-reuse":            "true",
		"pipeline.max-parallelism":         strconv.Itoa(MaxParallelism),
	}
	for _, setting := range fixedSettings {
		settings[setting[0]] = setting[1]
	}
	return map[string]any{"programArgsList": []string{string(argument)}, "flinkConfiguration": settings}
}

// fixedSettings are those that the answer depends on, whatever the cluster's own are.
var fixedSettings = [][2]string{
	{"execution.runtime-mode", "STREAMING"},
	// Each checkpoint must be a consistent cut of the output.
	{"execution.checkpointing.mode", "EXACTLY_ONCE"},
	{"execution.checkpointing.unaligned.enabled", "false"},
	{"execution.checkpointing.max-concurrent-checkpoints", "1"},
	{"execution.checkpointing.storage", "filesystem"},
	{"execution.checkpointing.create-subdir", "false"},
	{"execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION"},
	// A job that has been superseded may yet finish the checkpoint that it had begun.
	{"execution.checkpointing.num-retained", "3"},
	{"restart-strategy.type", "exponential-delay"},
	{"restart-strategy.exponential-delay.max-backoff", "10 s"},
	{"table.exec.state.ttl", "0 ms"},
	{"table.exec.source.idle-timeout", "0 ms"},
	{"table.exec.mini-batch.enabled", "false"},
}

// install returns the identifier of the runner on the cluster, and uploads it unless it is there.
func (c *Cluster) install(ctx context.Context) (string, error) {
	name := fmt.Sprintf("millrace-%016x.jar", xxh3.Hash(runner))
	var installed struct{ Files []struct{ ID, Name string } }
	if err := c.call(ctx, http.MethodGet, "/jars", nil, &installed); err != nil {
		return "", pgerr.New(pgerr.ConnectionFailure, "could not list the cluster's jars: %v", err).
			Hintf("See that it has web.submit.enable on.")
	}
	for _, jar := range installed.Files {
		if jar.Name == name {
			return jar.ID, nil
		}
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("jarfile", name) // a buffer takes everything
	_, _ = file.Write(runner)
	_ = form.Close()
	var uploaded struct{ Filename string }
	err := c.send(ctx, http.MethodPost, "/jars/upload", form.FormDataContentType(), body.Bytes(), &uploaded)
	return path.Base(uploaded.Filename), err
}
