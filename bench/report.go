package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// report writes Markdown as the figures come in.
type report struct {
	out, progress io.Writer
	// header is that of the table being written, and notes are to follow it.
	header, notes []string
	failed        bool
}

func (r *report) announce(step string) {
	fmt.Fprintln(r.progress, time.Now().Format(time.TimeOnly), step)
}

func (r *report) failure(trial, why string) {
	r.failed = true
	fmt.Fprintf(r.progress, "%s failed: %s\n", trial, why)
	firstLine, _, _ := strings.Cut(why, "\n")
	r.note("`%s` **failed**: %s", trial, firstLine)
}

func (r *report) leftOut(trial string, why error) { r.note("`%s` is left out: %v.", trial, why) }

func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, "- "+fmt.Sprintf(format, args...))
}

func (r *report) paragraph(format string, args ...any) {
	r.flush()
	fmt.Fprintf(r.out, format+"\n\n", args...)
}

// flush ends the table and writes the notes.
func (r *report) flush() {
	if r.header != nil {
		fmt.Fprintln(r.out)
	}
	if r.notes != nil {
		fmt.Fprint(r.out, strings.Join(r.notes, "\n"), "\n\n")
	}
	r.header, r.notes = nil, nil
}

// row adds to the table with a header, which it starts if need be. The first columns are words, and the rest figures.
func (r *report) row(header []string, words int, cells ...string) {
	if !slices.Equal(header, r.header) {
		if r.header != nil {
			r.flush()
		}
		r.header = header
		r.line(header)
		fmt.Fprintln(r.out, "|"+strings.Repeat("---|", words)+strings.Repeat("--:|", len(header)-words))
	}
	r.line(cells)
}

func (r *report) line(cells []string) { fmt.Fprintln(r.out, "|", strings.Join(cells, " | "), "|") }

// figure adds a measurement that has no target.
func (r *report) figure(what string, value fmt.Stringer) { r.aimed(what, value.String(), "") }

func (r *report) aimed(what, value, target string) {
	r.row([]string{"measure", "figure", "target"}, 1, what, value, target)
}

// quantity is a figure that prints with its unit.
type quantity interface {
	~int64 | ~float64
	fmt.Stringer
}

// atMost adds a measurement with an upper bound.
func atMost[Q quantity](t *trial, what string, value, target Q) {
	t.report.aimed(what, judged(value, value <= target), "≤ "+target.String())
}

func judged(value any, met bool) string {
	if met {
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("**%v, missed**", value)
}
