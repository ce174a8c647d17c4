package flink

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/differential/sqlgen"
	"github.com/millrace-db/millrace/tests/program"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first generated scenario; each next one adds 1")
	scenarios = flag.Uint64("scenarios", 1, "how many scenarios to generate")
)

// TestGenerated gives Flink every generated view that has one right answer. Each must be refused, or else run and agree.
func TestGenerated(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*scenarios; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, folder := newRig(t), t.TempDir()
			defer r.dropAll()
			var moved []sqlgen.View
			for _, step := range sqlgen.Scenario(seed, 20) {
				switch step := step.(type) {
				case sqlgen.Source:
					program.Check(t, program.AppendFile(filepath.Join(folder, step.Name), nil))
					r.Must(strings.ReplaceAll(step.String(), "$DIR", folder))
				case sqlgen.Append:
					program.Check(t, program.AppendFile(filepath.Join(folder, step.Source), []byte(step.CSV())))
				case sqlgen.Transaction:
					if r.Exec(step...) != nil { // Some are meant to fail.
						r.Must("ROLLBACK")
					}
				case sqlgen.View:
					if r.move(step) {
						moved = append(moved, step)
					}
				}
			}
			r.Must("FLUSH")
			for _, view := range moved {
				if want, err := r.Query("TABLE " + view.Name); err == nil {
					if err := r.Verify("TABLE "+view.Name+"_there", want...); err != nil {
						script, _ := r.Query("EXPLAIN MATERIALIZED VIEW " + view.Name + "_there")
						t.Errorf("%s\n%v\n%s", view.Query, err, strings.Join(script, "\n"))
					}
				}
			}
			if t.Logf("%d views ran on Flink", len(moved)); moved == nil && seed == 1 {
				t.Error("everything was refused")
			}
		})
	}
}

// move creates a view, and reports whether its twin runs on Flink.
func (r *rig) move(view sqlgen.View) bool {
	if view.OneShot || r.Exec(view.String()) != nil || view.Respelled || view.MayFail {
		return false
	}
	err := r.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW %s_there WITH (engine = big) AS %s", view.Name, view.Query))
	switch {
	case err == nil || strings.Contains(err.Error(), "on Flink is not supported"):
	case program.SQLState(err) == "0A000": // Flink's own planner trips over about one in a thousand.
		r.t.Log(err)
	default:
		r.t.Error(err)
	}
	return err == nil
}
