package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/engine/reconcile"
)

func planCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "plan --url URL DIR|SPEC",
		Short: "Show what would turn a database into what a folder declares",
	}
	return deploying(command, std, func(ctx context.Context, d *deployment) error {
		plan, err := d.plan(ctx)
		if err != nil {
			return err
		}
		return printPlan(std.out, plan)
	})
}

// printPlan writes a line for each object, with what is to be said of it below, and then a summary.
func printPlan(out io.Writer, plan *reconcile.Plan) error {
	var text strings.Builder
	counts := map[reconcile.Action]int{}
	var resending, losing []string
	for _, o := range plan.Outcomes {
		counts[o.Action]++
		fmt.Fprintf(&text, "%-9s %s %s\n", o.Action, o.Kind, o.Name)
		remark := func(words ...any) { fmt.Fprintf(&text, "%12s%s\n", "", fmt.Sprint(words...)) }
		for _, note := range o.Notes {
			remark(note)
		}
		for _, loss := range o.Losses {
			remark("LOSES ", loss)
		}
		if o.Losses != nil {
			losing = append(losing, o.Name)
		}
		if o.Resends {
			remark("SENDS its rows again")
			resending = append(resending, o.Name)
		}
	}
	var totals []string
	for _, action := range reconcile.Actions {
		if counts[action] > 0 {
			totals = append(totals, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	if len(plan.Steps) == 0 {
		totals = []string{"nothing to change"}
	}
	fmt.Fprintln(&text, strings.Join(totals, ", "))
	if resending != nil {
		fmt.Fprintln(&text, "sinks that send rows again:", strings.Join(resending, ", "))
	}
	if losing != nil {
		fmt.Fprintln(&text, "stored data that only --allow-drop drops:", strings.Join(losing, ", "))
	}
	_, err := io.WriteString(out, text.String())
	return err
}
