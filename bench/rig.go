package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// serve starts Millrace on a folder.
func (t *trial) serve(data string, flags ...string) *program.Server {
	flags = append(flags, "--workers", strconv.Itoa(t.workers))
	return program.LaunchCommand(t, program.ServeCommand(t.program, data, flags...)).Ready()
}

// postgres starts PostgreSQL with as much memory as Millrace has by default, and returns its connection string.
func (t *trial) postgres() string {
	t.need(postgres.Programs())
	return postgres.StartDurable(t, "--shared_buffers=2GB", "--work_mem=64MB", "--max_wal_size=8GB")
}

// budgetFlag returns the flag that holds Millrace to -memory.
func (t *trial) budgetFlag() string { return fmt.Sprintf("--memory=%d", t.budget) }

// job is one millrace run, on a new store.
type job struct {
	script string
	// flags override the usual ones.
	flags []string
	// launcher is a command that starts the program.
	launcher []string
}

// outcome is what a job took and gave.
type outcome struct {
	elapsed, cpu seconds
	// memory is the peak of the anonymous memory.
	memory size
	// output is the results, as CSV.
	output string
}

// run times a job as a whole process. A run that rejects rows has done less than its work, and so fails the trial.
func (t *trial) run(j job) outcome {
	data := t.folder()
	defer os.RemoveAll(data) // large stores must not pile up until the trial ends
	usual := []string{t.program, "run", "--data", data, "--format=csv", "--workers", strconv.Itoa(t.workers)}
	args := slices.Concat(j.launcher, usual, j.flags, []string{"-"})
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.ctx, args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(j.script), &stdout, &stderr
	start := time.Now()
	program.Check(t, command.Start())
	peak := t.watchPeak(process(command.Process.Pid).anonymous)
	err := command.Wait()
	elapsed := since(start)
	if err != nil || strings.Contains(stderr.String(), "rejected") {
		t.Fatalf("millrace run: %v\n%s", command.ProcessState, &stderr)
	}
	cpu := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return outcome{elapsed, seconds(cpu.Seconds()), peak(), stdout.String()}
}

// number returns the result of a query that gives one bigint.
func (t *trial) number(c *program.Client, sql string) (n int64) {
	program.Check(t, c.Conn.QueryRow(t.ctx, sql).Scan(&n))
	return n
}

// fill inserts rows, which a select list computes from their numbers n, in transactions of a bounded size.
func fill(c *program.Client, table, selectList string, rows count) {
	const atOnce = 100_000
	for first := count(1); first <= rows; first += atOnce {
		c.Must(fmt.Sprintf("INSERT INTO %s SELECT %s FROM generate_series(%d::bigint, %d) AS n",
			table, selectList, first, min(first+atOnce-1, rows)))
	}
}

// sleep waits, unless the trial is interrupted.
func (t *trial) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
		t.Fatalf("interrupted")
	}
}

// literal quotes text for SQL.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
