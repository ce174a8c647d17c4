package flink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// requestTimeout bounds a call, and planTimeout one in which the JobManager plans a job.
	requestTimeout = 20 * time.Second
	planTimeout    = 5 * time.Minute
	longestAnswer  = 32 << 20
)

// Cluster is a JobManager's REST API.
type Cluster struct{ address *url.URL }

var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

var errNoJobManager = errors.New("the answer is not that of a JobManager")

// refusal is an answer that is no success.
type refusal struct {
	status int
	// cause is the innermost exception, if the answer had any.
	cause string
}

func (r *refusal) Error() string {
	if r.cause == "" {
		return fmt.Sprintf("Flink answered %d %s", r.status, http.StatusText(r.status))
	}
	return "Flink answered: " + r.cause
}

// isUnknownJob goes by Flink's exception. The status varies with the route, and a proxy's 404 would mean nothing.
func isUnknownJob(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && strings.HasPrefix(r.cause, "FlinkJobNotFoundException")
}

// call sends a request as JSON, unless it is nil, and reads the answer into another value, unless that is nil.
func (c *Cluster) call(ctx context.Context, method, route string, request, answer any) error {
	var body []byte
	if request != nil {
		body, _ = json.Marshal(request) // plain data always marshals
	}
	return c.send(ctx, method, route, "application/json", body, answer)
}

func (c *Cluster) send(ctx context.Context, method, route, contentType string, body []byte, answer any) error {
	timeout := requestTimeout
	if strings.HasPrefix(route, "/jars/") {
		timeout = planTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	target := strings.TrimSuffix(c.address.String(), "/") + route
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return c.unreachable(err)
	}
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if err != nil {
		return c.unreachable(err)
	}
	defer response.Body.Close()
	document := json.NewDecoder(io.LimitReader(response.Body, longestAnswer))
	if response.StatusCode/100 != 2 {
		var report struct{ Errors []string }
		_ = document.Decode(&report) // the status must do otherwise
		return &refusal{response.StatusCode, rootCause(strings.Join(report.Errors, "\n"))}
	}
	if answer != nil && document.Decode(answer) != nil {
		return c.unreachable(errNoJobManager)
	}
	return nil
}

func (c *Cluster) unreachable(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return pgerr.New(pgerr.ConnectionFailure, "could not reach Flink at %s: %v", c.address.Host, err)
}

var exceptionLine = regexp.MustCompile(`(?m)^(?:Caused by: )?(?:[\w$]+\.)+([\w$]*(?:Exception|Error)\b.*)`)

// rootCause returns the line of a stack trace that names its innermost exception.
func rootCause(trace string) string {
	line, _, _ := strings.Cut(trace, "\n")
	if all := exceptionLine.FindAllStringSubmatch(trace, -1); all != nil {
		line = all[len(all)-1][1]
	}
	return connectors.ValidText(line[:min(len(line), 1000)])
}

// Overview is the cluster as a whole.
type Overview struct {
	Version   string `json:"flink-version"`
	Slots     int    `json:"slots-total"`
	FreeSlots int    `json:"slots-available"`
}

// Overview asks how the cluster is.
func (c *Cluster) Overview(ctx context.Context) (o Overview, _ error) {
	err := c.call(ctx, http.MethodGet, "/overview", nil, &o)
	if _, answered := errors.AsType[*refusal](err); answered {
		err = c.unreachable(err)
	}
	return o, err
}

func (c *Cluster) checkVersion(ctx context.Context) error {
	o, err := c.Overview(ctx)
	var minor int
	if _, _ = fmt.Sscanf(o.Version, "2.%d", &minor); err == nil && minor < 2 {
		return pgerr.Unsupported("Flink of version %q", o.Version).Hintf("Use Flink 2.2, or a later 2.x.")
	}
	return err
}
