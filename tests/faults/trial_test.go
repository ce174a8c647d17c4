package faults

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/tests/program"
)

const (
	faultyLives  = 4
	movesPerLife = 10
)

// trial is one seed: a data folder that is served, with faults, several times over.
type trial struct {
	t                   *testing.T
	seed                uint64
	data, input, output string
	// port is its own, so that a client of a server that was killed cannot reach that of another trial.
	port int

	world
	// doubtful, unless it is nil, is the model if the last transaction has committed after all.
	doubtful    *model
	undecodable int
	counter     counter
	subscriber  subscriber

	story strings.Builder
	logs  []string
}

func newTrial(t *testing.T, seed uint64) *trial {
	dir := t.TempDir()
	return &trial{
		t: t, seed: seed, data: filepath.Join(dir, "data"), input: filepath.Join(dir, "events.jsonl"), output: dir,
		port:  program.Port(t),
		world: world{model: model{accounts: map[int]account{}, views: map[int]query{}, sinks: map[string]int{}}},
	}
}

// dice has a stream for each choice, so that none depends on how far an earlier life got.
func (tr *trial) dice(life, move int) *rand.Rand {
	return rand.New(rand.NewPCG(tr.seed, uint64(life<<16|move)))
}

func (tr *trial) tell(format string, args ...any) { fmt.Fprintf(&tr.story, format+"\n", args...) }

func (tr *trial) run() {
	tr.calm(0, tr.found)
	for n := 1; n <= faultyLives && !tr.t.Failed(); n++ {
		tr.live(n)
	}
	if !tr.t.Failed() {
		tr.calm(faultyLives+1, tr.conclude)
	}
}

var alarming = regexp.MustCompile(`DATA RACE|(?m)^(panic|fatal error)|have leaked|panicked" cause="?([^a"]|a[^n])`)

func (tr *trial) launch(random *rand.Rand, traps []trap) *program.Server {
	l := life{Data: tr.data, Port: tr.port, Workers: 1 + random.IntN(4), Memory: pick(random, []int64{64 << 10, 64 << 20}), Traps: traps}
	for detour, steps := range map[fault.Step][]fault.Step{
		fault.ByJournal: {fault.Journal}, fault.Restless: {fault.Sweep, fault.Compact, fault.Collect},
	} {
		if slices.ContainsFunc(traps, func(t trap) bool { return slices.Contains(steps, t.Step) }) {
			l.Detours = append(l.Detours, detour)
		}
	}
	encoded, err := json.Marshal(l)
	program.Check(tr.t, err)
	tr.tell("\n%s", encoded)
	command := exec.Command(os.Args[0])
	// Otherwise a program under the race detector lingers for a second. Its log tells of races.
	command.Env = append(os.Environ(), lifeVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0 exitcode=0")
	s := program.LaunchCommand(tr.t, command)
	s.Alarming = alarming
	return s
}

var stack = regexp.MustCompile(` stack=.*`)

// end stops a server, unless it has stopped, and returns its exit code.
func (tr *trial) end(s *program.Server, signal os.Signal) int {
	s.Signal(signal)
	code := s.Wait()
	tr.logs = append(tr.logs, s.Log())
	tr.tell("%v, and exit code %d:\n%s", signal, code, stack.ReplaceAllString(s.Log(), ""))
	return code
}

// calm is a life with no faults, in which nothing may fail.
func (tr *trial) calm(n int, work func(*program.Server) error) {
	s := tr.launch(tr.dice(n, 0), nil).Ready()
	if err := work(s); errors.Is(err, context.DeadlineExceeded) {
		s.Abort(err.Error())
	} else if code := tr.end(s, syscall.SIGTERM); err != nil || code != 0 {
		tr.t.Fatalf("with no faults, the exit code is %d and the error %v", code, err)
	}
}

// live is a life with faults. Its first trap is at the step that the seed picks, so that a few seeds try them all.
func (tr *trial) live(n int) {
	random := tr.dice(n, 0)
	traps := []trap{newTrap(random, int(tr.seed)+8*(n-1))}
	for range random.IntN(3) {
		traps = append(traps, newTrap(random, random.IntN(len(steps))))
	}
	if random.IntN(4) == 0 {
		// Few of the others hit one view often enough to stop it.
		view := fmt.Sprint("v", random.IntN(3))
		traps = append(traps, trap{Step: fault.Operator, Effect: panics, After: random.IntN(10), Times: 12, Subject: &view})
	}
	s := tr.launch(random, traps)
	ctx, stop := context.WithCancel(tr.t.Context())
	var bystanders sync.WaitGroup
	if s.Starts() {
		bystanders.Go(func() { tr.persist(ctx, s, func(c *program.Client) error { return tr.counter.work(ctx, c) }) })
		bystanders.Go(func() { tr.persist(ctx, s, func(c *program.Client) error { return tr.subscriber.follow(ctx, c, nil) }) })
		move := 0
		tr.persist(ctx, s, func(c *program.Client) (err error) {
			for err == nil && move < movesPerLife {
				move++
				if err = tr.move(c, tr.dice(n, move)); err != nil {
					tr.tell("  %v", cmp.Or(errors.Unwrap(err), err))
				}
			}
			return err
		})
	}
	stop()
	code := tr.end(s, pick(random, []os.Signal{syscall.SIGTERM, syscall.SIGKILL}))
	bystanders.Wait()
	if code > 1 || code == 1 && !excusable.MatchString(failureOf(s.Log())) {
		tr.t.Errorf("the server's exit code is %d", code)
	}
}

func failureOf(log string) string {
	_, failure, _ := strings.Cut(log, "the server has failed")
	return failure
}

// persist connects and works, and does so again after each error that a fault explains, while the server can write.
func (tr *trial) persist(ctx context.Context, s *program.Server, work func(*program.Client) error) {
	for ; ctx.Err() == nil; nap(ctx) {
		conn, err := pgx.Connect(ctx, s.URL())
		if err != nil {
			return
		}
		err = work(&program.Client{T: tr.t, Conn: conn})
		_ = conn.Close(ctx)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			s.Signal(syscall.SIGQUIT)
			fallthrough
		case err != nil && !isExcusable(err):
			tr.t.Errorf("%v\n%#v", err, errors.Unwrap(err))
			return
		case err == nil, program.SQLState(err) == ioError:
			return
		}
	}
}

const ioError = "58030"

// excusable is the errors that a fault can lead to, the refusal of a replacement that a sink cannot follow, and that of a
// subscription which begins during one.
var excusable = regexp.MustCompile(
	`an injected fault|No space left|went back to its last commit|cannot follow|v0 was dropped or replaced`)

func isExcusable(err error) bool {
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok && excusable.MatchString(sent.Message+sent.Detail) {
		return true
	}
	return program.IsDisconnection(err)
}

// isDoubtful reports whether a transaction may have committed in spite of its error.
func isDoubtful(err error) bool {
	return err != nil && (program.IsDisconnection(err) || program.SQLState(err) == ioError)
}

func nap(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(10 * time.Millisecond):
	}
}
