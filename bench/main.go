// Bench builds Millrace, measures it from outside, and prints the tables of docs/performance.md:
//
//	go run ./bench [flags] [SUITE[/PART]...]
//
// Tables go to standard output, and progress to standard error. It exits 1 if a measurement failed, but not for a
// missed target. Memory and CPU time are read from Linux's /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// suite is measurements that share a section of the report.
type suite struct {
	name, title string
	parts       []part
	// run, unless it is nil, takes the place of running the chosen parts in turn.
	run func(t *trial, chosen []part)
}

// part is the least that can be asked for.
type part struct {
	name string
	run  func(*trial)
}

var suites = []suite{throughput, freshness, serving, memory, restart, disk, scale, capture}

// settings are the flags.
type settings struct {
	program, cache string
	queries        []query
	workers, runs  int
	duration       time.Duration

	events, largeEvents, memoryEvents count
	backfillRows, viewRows, copyRows  count
	scale                             float64
	budget, state, live               size
}

func (s *settings) flags() *flag.FlagSet {
	f := flag.NewFlagSet("bench", flag.ContinueOnError)
	cache, _ := os.UserCacheDir() // without one, the folder is in the working directory
	f.StringVar(&s.program, "millrace", "", "measure this `program`, and build none")
	f.StringVar(&s.cache, "cache", filepath.Join(cache, "millrace-bench"), "keep the input files in this `folder`")
	f.Func("queries", "run only these Nexmark queries, as in `q4,q20`", func(names string) (err error) {
		s.queries, err = findQueries(strings.Split(names, ","))
		return err
	})
	f.IntVar(&s.workers, "workers", 2, "Millrace's --workers")
	f.IntVar(&s.runs, "runs", 1, "report the median of this many runs of each Nexmark query")
	f.DurationVar(&s.duration, "duration", 10*time.Second, "how long to keep up each steady load")
	f.TextVar(&s.events, "events", count(2e6), "Nexmark events in the small input")
	f.TextVar(&s.largeEvents, "large-events", count(20e6), "Nexmark events in the large input")
	f.TextVar(&s.memoryEvents, "memory-events", count(30e6), "Nexmark events to take in under -memory")
	f.TextVar(&s.backfillRows, "backfill-rows", count(10e6), "rows to back-fill")
	f.TextVar(&s.viewRows, "view-rows", count(5e6), "rows in the view that is served")
	f.TextVar(&s.copyRows, "copy-rows", count(1e6), "rows to COPY in")
	f.TextVar(&s.budget, "memory", size(512<<20), "Millrace's --memory, where that is what is measured")
	f.TextVar(&s.state, "state", size(5e9), "state to build before kill -9")
	f.TextVar(&s.live, "live", size(250e6), "data to keep updating")
	f.Float64Var(&s.scale, "scale", 1, "multiply the size of each case of the scale suite by this `factor`")
	f.Usage = func() {
		fmt.Fprint(f.Output(), "usage: go run ./bench [flags] [SUITE[/PART]...]\n\n")
		for _, suite := range suites {
			fmt.Fprintf(f.Output(), "  %-12s", suite.name)
			for _, p := range suite.parts {
				fmt.Fprint(f.Output(), " ", p.name)
			}
			fmt.Fprintln(f.Output())
		}
		fmt.Fprintln(f.Output())
		f.PrintDefaults()
	}
	return f
}

// choose returns the suites that are named, each with only its named parts. No names mean all.
func choose(names []string) (chosen []suite, _ error) {
	unknown := slices.Clone(names)
	for _, s := range suites {
		s.parts = slices.DeleteFunc(slices.Clone(s.parts), func(p part) bool {
			isNamed := func(name string) bool { return name == s.name || name == s.name+"/"+p.name }
			unknown = slices.DeleteFunc(unknown, isNamed)
			return len(names) > 0 && !slices.ContainsFunc(names, isNamed)
		})
		if len(s.parts) > 0 {
			chosen = append(chosen, s)
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("there is no suite or part %q, and flags come first; -help lists them", unknown[0])
	}
	return chosen, nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	program.Patience = time.Hour
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// run returns the exit code.
func run(ctx context.Context, args []string, out, progress io.Writer) int {
	t := &trial{settings: &settings{}, report: &report{out: out, progress: progress}, ctx: ctx}
	flags := t.flags()
	flags.SetOutput(progress)
	if flags.Parse(args) != nil {
		return 2
	}
	chosen, err := choose(flags.Args())
	if err == nil && (t.workers < 1 || t.runs < 1 || t.duration <= 0 || t.scale <= 0) {
		err = errors.New("-workers, -runs, -duration and -scale must be positive")
	}
	if err != nil {
		fmt.Fprintln(progress, err)
		return 2
	}
	t.attempt("bench", func(t *trial) {
		if t.program == "" {
			t.program, err = program.Build(t.folder())
			program.Check(t, err)
		}
		t.report.paragraph("`%s`, on %s.", strings.Join(append([]string{"go run ./bench"}, args...), " "), hardware())
		for _, s := range chosen {
			s.measure(t)
		}
	})
	t.report.flush()
	if t.report.failed || ctx.Err() != nil {
		return 1
	}
	return 0
}

func (s suite) measure(t *trial) {
	t.report.paragraph("## %s", s.title)
	if s.run != nil {
		t.attempt(s.name, func(t *trial) { s.run(t, s.parts) })
		return
	}
	for _, p := range s.parts {
		t.report.announce(s.name + "/" + p.name)
		t.attempt(s.name+"/"+p.name, p.run)
	}
}
