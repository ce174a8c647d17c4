package flink

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

// crowded imitates a JobManager that takes jobs and has no slot for them.
type crowded struct {
	url string
	// stalls keeps the answer to a submission back for ever.
	stalls bool
	jobs   sync.Map // the state of each
}

func (c *crowded) rig(t *testing.T) *rig {
	t.Parallel()
	c.serve(t)
	return &rig{t: t, cluster: &cluster{address: c.url}, data: t.TempDir(), staging: t.TempDir()}
}

func (c *crowded) serve(t *testing.T) {
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL
}

func (c *crowded) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch route := strings.Split(r.URL.Path, "/")[1:]; {
	case route[0] == "overview":
		fmt.Fprint(w, `{"flink-version": "2.2.0"}`)
	case route[len(route)-1] == "run":
		var request struct{ JobID string }
		_ = json.Unmarshal(body, &request)
		if c.jobs.Store(request.JobID, "RUNNING"); c.stalls {
			<-r.Context().Done()
		}
	case route[0] == "jobs":
		if r.Method == http.MethodPatch {
			c.jobs.CompareAndSwap(route[1], "RUNNING", "CANCELED")
		}
		if state, found := c.jobs.Load(route[1]); found {
			fmt.Fprintf(w, `{"status": %q, "vertices": [{"status": "SCHEDULED", "parallelism": 1}]}`, state)
		} else {
			http.Error(w, `{"errors": ["org.apache.flink.FlinkJobNotFoundException"]}`, http.StatusNotFound)
		}
	default:
		fmt.Fprint(w, `{"filename": "runner.jar"}`)
	}
}

func (c *crowded) awaitJobs(t *testing.T, want int) {
	t.Helper()
	await(t, fmt.Sprint(want, " live jobs"), func() bool {
		live := 0
		for _, state := range c.jobs.Range {
			if state == "RUNNING" {
				live++
			}
		}
		return live == want
	})
}

const crowdedView = "CREATE MATERIALIZED VIEW v WITH (engine = big) AS TABLE t"

func TestDropOfAViewThatNeverRan(t *testing.T) {
	var c crowded
	r := c.rig(t)
	r.serve()
	r.Must(r.createBig(), "CREATE TABLE t AS VALUES (1)", crowdedView)
	r.Expect("SELECT state, last_error LIKE '%waiting for slots%' FROM mr_catalog.deployments", "failing|t")
	r.Must("DROP MATERIALIZED VIEW v")
	r.expectNoFiles()
	c.awaitJobs(t, 0)
}

func TestDropDuringTheFirstRelay(t *testing.T) {
	r := new(crowded).rig(t)
	r.serve()
	r.Must(r.createBig(), "CREATE TABLE t AS SELECT n, repeat('x', 60) FROM generate_series(1, 400000) AS n")
	r.begin(crowdedView)
	await(t, "a view to drop", func() bool { return r.Exec("DROP MATERIALIZED VIEW v") == nil })
	r.expectNoFiles()
}

func TestMoveOfAJobThatWaitsForSlots(t *testing.T) {
	var old, next crowded
	r := old.rig(t)
	next.serve(t)
	r.serve()
	r.Must(r.createBig(), "CREATE TABLE t AS VALUES (1)")
	r.begin(crowdedView)
	old.awaitJobs(t, 1)
	r.Must(fmt.Sprintf("ALTER CONNECTION big SET (url = '%s')", next.url))
	next.awaitJobs(t, 1)
	old.awaitJobs(t, 0)
}

func TestRunInterruptedInASubmission(t *testing.T) {
	c := crowded{stalls: true}
	r, script := c.rig(t), filepath.Join(t.TempDir(), "script.sql")
	program.Check(t, os.WriteFile(script, fmt.Appendf(nil, "%s; CREATE TABLE t AS VALUES (1); %s; TABLE v", r.createBig(), crowdedView), 0o666))
	run := program.Command(t, "run", script)
	program.Check(t, run.Start())
	c.awaitJobs(t, 1)
	program.Check(t, run.Process.Signal(os.Interrupt))
	if run.Wait() == nil {
		t.Error("the run succeeded")
	}
	r.expectNoFiles()
	c.awaitJobs(t, 0)
}
