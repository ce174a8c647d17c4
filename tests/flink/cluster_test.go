// Package flink runs views on a real Flink, a JobManager and two TaskManagers on the loopback address, and holds them to
// the embedded engine's answers. FLINK_HOME must name a Flink 2.2, of which only lib/ is used.
package flink

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

func TestMain(m *testing.M) {
	program.Patience = 2 * time.Minute
	program.Main(m)
	shared.stop()
}

// cluster serves all the tests, since a JVM takes long to warm up.
type cluster struct {
	folder, address string
	// nodes has the JobManager and then the TaskManagers.
	nodes [3]*node
	// portLocks are held until the process ends.
	portLocks [2]io.Closer
}

type node struct {
	command  *exec.Cmd
	lifeline io.Closer
}

var shared cluster

// supervisor runs its arguments until its standard input closes, which it does however the test ends.
const supervisor = `"$@" & read -r _; kill -KILL $!; wait`

// settings has the memory of a TaskManager in full, which Flink's scripts would otherwise work out.
const settings = `jobmanager.rpc.address: 127.0.0.1
jobmanager.rpc.port: %[2]d
jobmanager.bind-host: 127.0.0.1
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.port: %[3]d
io.tmp.dirs: %[1]s
web.tmpdir: %[1]s
parallelism.default: 2
heartbeat.interval: 1 s
cluster.registration.error-delay: 1000
taskmanager.load-balance.mode: SLOTS
taskmanager.numberOfTaskSlots: 24
taskmanager.cpu.cores: 1
taskmanager.memory.task.heap.size: 2g
taskmanager.memory.task.off-heap.size: 0b
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.network.min: 256m
taskmanager.memory.network.max: 256m
taskmanager.memory.managed.size: 1g
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
`

var startShared = sync.OnceValue(func() (err error) {
	c := &shared
	if c.folder, err = os.MkdirTemp("", "millrace-flink-"); err != nil {
		return err
	}
	var rpc, rest int
	for i, port := range []*int{&rpc, &rest} {
		if *port, c.portLocks[i], err = program.ReservePort(); err != nil {
			return err
		}
	}
	c.address = fmt.Sprint("http://127.0.0.1:", rest)
	err = os.WriteFile(filepath.Join(c.folder, "config.yaml"), fmt.Appendf(nil, settings, c.folder, rpc, rest), 0o666)
	for i := 0; i < len(c.nodes) && err == nil; i++ {
		err = c.start(i)
	}
	return err
})

// sharedCluster skips the test where there is no Flink or, if CI=true, fails it.
func sharedCluster(t *testing.T) *cluster {
	t.Helper()
	_, err := exec.LookPath("java")
	if os.Getenv("FLINK_HOME") == "" {
		err = fmt.Errorf("FLINK_HOME is not set")
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	program.Check(t, err)
	program.Check(t, startShared())
	for i, n := range shared.nodes {
		if n == nil { // A test has failed after killing it.
			shared.restart(t, i)
		}
	}
	shared.awaitTaskManagers(t, 2)
	return &shared
}

func (c *cluster) start(i int) (err error) {
	main := "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"
	if i == 0 {
		main = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
	}
	n := &node{command: exec.Command("sh", "-c", supervisor, "sh", "java", "-Xmx3g", "-XX:+UseSerialGC",
		"-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-cp", filepath.Join(os.Getenv("FLINK_HOME"), "lib", "*"), main, "--configDir", c.folder)}
	if n.lifeline, err = n.command.StdinPipe(); err != nil {
		return err
	}
	c.nodes[i] = n
	return n.command.Start()
}

// kill is kill -9.
func (c *cluster) kill(i int) {
	if n := c.nodes[i]; n != nil {
		_, _ = n.lifeline.Close(), n.command.Wait()
		c.nodes[i] = nil
	}
}

func (c *cluster) restart(t *testing.T, i int) {
	c.kill(i)
	program.Check(t, c.start(i))
}

func (c *cluster) stop() {
	for i := range c.nodes {
		c.kill(i)
	}
	if c.folder != "" {
		os.RemoveAll(c.folder)
	}
}

func (c *cluster) call(method, route string, answer any) error {
	request, _ := http.NewRequest(method, c.address+route, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(answer)
}

func (c *cluster) awaitTaskManagers(t *testing.T, want int) {
	t.Helper()
	await(t, "the TaskManagers", func() bool {
		var overview struct{ TaskManagers int }
		return c.call(http.MethodGet, "/overview", &overview) == nil && overview.TaskManagers == want
	})
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(program.Patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// liveJobs returns the identifiers of the jobs that have not ended.
func (c *cluster) liveJobs(t *testing.T) (ids []string) {
	t.Helper()
	var all struct{ Jobs []struct{ ID, Status string } }
	program.Check(t, c.call(http.MethodGet, "/jobs", &all))
	for _, job := range all.Jobs {
		if !slices.Contains([]string{"CANCELED", "FINISHED", "FAILED"}, job.Status) {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

func (c *cluster) hasRestarted(job string) bool {
	var report struct{ ExceptionHistory struct{ Entries []any } }
	return c.call(http.MethodGet, "/jobs/"+job+"/exceptions", &report) == nil && len(report.ExceptionHistory.Entries) > 0
}

// rig is a server with a connection, big, to the shared cluster.
type rig struct {
	*program.Client
	t             *testing.T
	cluster       *cluster
	server        *program.Server
	data, staging string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, cluster: sharedCluster(t), data: t.TempDir(), staging: t.TempDir()}
	r.serve()
	r.Must(r.createBig())
	return r
}

func (r *rig) createBig() string {
	return fmt.Sprintf(`CREATE CONNECTION big WITH (type = 'flink', url = '%s', staging = 'file://%s',
		checkpoint.interval.ms = 500)`, r.cluster.address, r.staging)
}

func (r *rig) serve() {
	r.server = program.Serve(r.t, r.data)
	r.Client = r.server.Connect()
}

// begin does not wait for a statement, which may still be waiting for its job when the server stops.
func (r *rig) begin(sql string) {
	done := r.server.Connect().Start(sql)
	r.t.Cleanup(func() { r.t.Log("in the background:", <-done) })
}

// twin creates a view on Flink, and the same one here with _here after its name.
func (r *rig) twin(name, options, query string) {
	r.t.Helper()
	r.Must(fmt.Sprintf("CREATE MATERIALIZED VIEW %s_here WITH (on_error = 'skip') AS %s", name, query),
		fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (engine = big, on_error = 'skip'%s) AS %s", name, options, query))
}

// agree checks that a view and its twin have the same rows, of which there are some, and fail in the same ways.
func (r *rig) agree(name string) {
	r.t.Helper()
	const failures = "SELECT message FROM mr_catalog.rejected_rows WHERE reason = 'error' AND relation = '%s'"
	for _, query := range []string{"SELECT v::text FROM %s AS v", failures} {
		want, err := r.Query(fmt.Sprintf(query, name+"_here"))
		if program.Check(r.t, err); len(want) == 0 && query != failures {
			r.t.Errorf("%s has no rows to compare", name)
		}
		if err := r.Verify(fmt.Sprintf(query, name), want...); err != nil {
			r.t.Error(err)
		}
	}
}

// dropAll drops every remote view and sink, and checks that nothing is left of them.
func (r *rig) dropAll() {
	r.t.Helper()
	r.Must("DROP CONNECTION big CASCADE")
	r.expectNothingLeft()
}

func (r *rig) expectNothingLeft() {
	r.t.Helper()
	if jobs := r.cluster.liveJobs(r.t); jobs != nil {
		r.t.Errorf("jobs are left: %s", strings.Join(jobs, ", "))
	}
	r.expectNoFiles()
}

func (r *rig) expectNoFiles() {
	r.t.Helper()
	if files, _ := os.ReadDir(r.staging); len(files) > 0 {
		r.t.Errorf("the staging folder still has %v", files)
	}
}
