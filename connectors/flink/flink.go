// Package flink runs a script as a job on an Apache Flink cluster, and exchanges rows with it.
//
// The JobManager's REST API (cluster.go) starts, watches and stops the job, whose code is runner.jar, built from
// runner/. All rows go through a folder that both sides can reach:
//
//	manifest.json        the current epoch, and what each input has to offer (staging.go)
//	in/INPUT.N           a piece of a relayed input's changes (records.go)
//	EPOCH/out/           what the job's tasks have to say, checkpoint by checkpoint (journal.go)
//	EPOCH/checkpoints/   Flink's own, as is EPOCH/savepoints/
//
// An epoch is one job. The next starts from the last one's final checkpoint, and a job that finds a later epoch in the
// manifest, or no manifest, ends itself. Nothing here is safe for concurrent use.
package flink

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/objects"
)

const (
	optionURL      = "url"
	optionStaging  = "staging"
	optionInterval = "checkpoint.interval.ms"
)

// Connection is the type of connection that a view or sink can have as its engine.
var Connection = connectors.Spec{
	Name: "flink",
	Doc:  "An Apache Flink cluster on which views and sinks can run.",
	ConnectionOptions: append([]connectors.Option{
		{Name: optionURL, Required: true, Address: true, Doc: "The JobManager's REST API."},
		{
			Name: optionStaging, Required: true, Address: true, Fixed: true,
			Doc: "A file:// or s3:// folder that Millrace and every node of the cluster can write.",
		},
		{Name: optionInterval, Default: "1000", Doc: "The time between checkpoints, at each of which changes come back."},
	}, objects.Options...),
	CheckOptions: func(options map[string]string) error {
		_, err := NewEngine(options)
		return err
	},
	CheckConnection: checkConnection,
}

// Engine is a cluster, and the folder that is shared with it.
type Engine struct {
	*Cluster
	// staging is a URL with no slash at its end. Unless it is local, it is also location.
	staging  string
	location *objects.Location
	interval time.Duration
	options  map[string]string
}

const fileScheme = "file://"

// NewEngine reads the options of a connection, and touches nothing outside.
func NewEngine(options map[string]string) (*Engine, error) {
	address, err := url.Parse(options[optionURL])
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, connectors.InvalidOption(optionURL, options[optionURL], "Give a URL such as 'http://jobmanager:8081'.")
	}
	interval, err := strconv.ParseInt(options[optionInterval], 10, 32)
	if err != nil || interval < 100 {
		return nil, connectors.InvalidOption(optionInterval, options[optionInterval],
			"Give a whole number of milliseconds, from 100.")
	}
	e := &Engine{
		Cluster: &Cluster{address: address}, interval: time.Duration(interval) * time.Millisecond,
		staging: strings.TrimSuffix(options[optionStaging], "/"), options: options,
	}
	path, isLocal := strings.CutPrefix(e.staging, fileScheme)
	if isLocal && !filepath.IsAbs(path) || !isLocal && !strings.HasPrefix(e.staging, "s3://") {
		return nil, connectors.InvalidOption(optionStaging, options[optionStaging],
			"Give a folder as 'file:///mnt/shared/millrace' or 's3://bucket/millrace'.")
	}
	e.location, err = objects.Locate(options, optionStaging)
	return e, err
}

// Reaches reports whether the path in a file connector's options is stored as the staging folder is, and so is taken to
// be one that the cluster sees too.
func (e *Engine) Reaches(options map[string]string) bool {
	if e.location == nil {
		return !objects.IsURL(options["path"])
	}
	// Every path on S3 has an endpoint among these, and no other path may.
	differs := func(o connectors.Option) bool { return options[o.Name] != e.options[o.Name] }
	return !slices.ContainsFunc(objects.Options, differs)
}

// PollEvery returns how often it is worth looking in the staging folder. An object store charges for each look.
func (e *Engine) PollEvery() time.Duration {
	if e.location == nil {
		return 100 * time.Millisecond
	}
	return min(e.interval/2, 2*time.Second)
}

// URLOf returns the path of a file as Flink takes it.
func URLOf(path string) string {
	if objects.IsURL(path) {
		return path
	}
	return fileScheme + path
}

func checkConnection(options map[string]string) error {
	e, err := NewEngine(options)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	if err := e.checkVersion(ctx); err != nil {
		return err
	}
	return e.checkStaging(ctx)
}
