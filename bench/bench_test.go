package main

import (
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

func TestWithTheProgram(t *testing.T) {
	built, err := program.Build(t.TempDir())
	program.Check(t, err)

	t.Run("every query runs into every output", func(t *testing.T) {
		var log strings.Builder
		parent := &trial{
			settings: &settings{program: built, workers: 2}, report: &report{progress: &log}, ctx: t.Context(),
		}
		for name, into := range map[string]output{"blackhole": intoBlackhole, "view": intoView, "files": intoFiles} {
			parent.attempt(name, func(t *trial) {
				script := unpaced(500)
				for _, q := range nexmarkQueries {
					script += into(t, q)
				}
				t.run(job{script: script})
			})
		}
		if parent.report.failed || len(nexmarkQueries) != 23 {
			t.Errorf("%d queries:\n%s", len(nexmarkQueries), &log)
		}
	})

	t.Run("tiny run", func(t *testing.T) {
		args := append([]string{"-millrace", built, "-cache", t.TempDir()}, strings.Fields(`-queries q7,q18 -duration 20ms
			-events 1k -large-events 2k -memory-events 2k -backfill-rows 1k -scale 0.004
			throughput/large freshness/source freshness/backfill memory scale`)...)
		var out, progress strings.Builder
		if code := run(t.Context(), args, &out, &progress); code != 0 {
			t.Fatalf("exit code %d\n%s", code, &progress)
		}
		for _, want := range []string{"| q18 | keeps", "| geometric mean |", "back-fill, p99", "## Memory", "## Scale"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%q is not in:\n%s", want, &out)
			}
		}
	})
}

func TestWrongUsage(t *testing.T) {
	for _, args := range []string{"speed", "disk/kill", "-queries q23", "-events 0", "-runs 0", "disk -live 1MB"} {
		if code := run(t.Context(), strings.Fields(args), io.Discard, io.Discard); code != 2 {
			t.Errorf("%s: exit code %d", args, code)
		}
	}
}

func TestFailureAndAbsence(t *testing.T) {
	var out strings.Builder
	parent := &trial{report: &report{out: &out, progress: io.Discard}, ctx: t.Context()}
	parent.attempt("absent", func(t *trial) { t.Fatalf("went on with %q", t.need("", fs.ErrNotExist)) })
	if parent.report.failed {
		t.Error("a missing program is a failure")
	}
	parent.attempt("broken", func(t *trial) {
		t.Cleanup(func() { atMost(t, "cleaned up", seconds(0.012345), 0.01) })
		t.Fatalf("why\nat length")
	})
	parent.report.flush()
	for _, want := range []string{"| **12.3 ms, missed** | ≤ 10 ms |\n\n- `absent` is left out", "`broken` **failed**: why\n\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}

func TestPercentile(t *testing.T) {
	for p, want := range map[int]int{1: 1, 50: 2, 51: 3, 99: 4, 100: 4} {
		if got := percentile([]int{4, 1, 3, 2}, p); got != want {
			t.Errorf("p%d is %d, want %d", p, got, want)
		}
	}
}
