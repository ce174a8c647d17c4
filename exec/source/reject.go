package source

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// maxShown bounds each string of a Rejection, in bytes of input.
const maxShown = 4096

// sift divides a judged chunk between a delivery's batch and its rejections.
func (t *Timing) sift(d *decoded, into *Delivery) {
	into.Batch, into.Bad, into.Rejections = nil, nil, nil
	for _, b := range d.broken {
		into.reject(b.Origin, ReasonDecode, b.Message, nil)
	}
	rows := d.batch
	if len(d.bad)+len(d.refused) > 0 {
		rows = rows.Keep(t.siftRows(d, into))
	}
	if len(d.broken) > 0 {
		slices.SortStableFunc(into.Rejections, byPosition)
	}
	if rows.Len() > 0 {
		into.Batch = rows
	}
}

// byPosition orders the rejections of one chunk, whose positions differ only in a final number.
func byPosition(a, b Rejection) int {
	return cmp.Or(len(a.Position)-len(b.Position), strings.Compare(a.Position, b.Position))
}

// siftRows rejects the rows that are refused or bad, and returns those that some view may get.
func (t *Timing) siftRows(d *decoded, into *Delivery) []int32 {
	kept, refused, rest := make([]int32, 0, d.batch.Len()), d.refused, d.bad
	for row := range int32(d.batch.Len()) {
		var bad []BadValue
		bad, rest = cutRow(rest, row)
		if len(refused) > 0 && refused[0].row == row {
			reason, message := t.explain(d, refused[0], bad)
			into.reject(d.records.Origin(int(row)), reason, message, nil)
			refused = refused[1:]
			continue
		}
		if len(bad) > 0 {
			into.reject(d.records.Origin(int(row)), ReasonDecode, explainBad(bad), columnsOf(bad))
		}
		for _, b := range bad {
			b.Row = int32(len(kept))
			into.Bad = append(into.Bad, b)
		}
		kept = append(kept, row)
	}
	return kept
}

// cutRow cuts a row's bad values from the front of a list.
func cutRow(bad []BadValue, row int32) (own, rest []BadValue) {
	n := 0
	for n < len(bad) && bad[n].Row == row {
		n++
	}
	return bad[:n], bad[n:]
}

func (d *Delivery) reject(origin connectors.Origin, reason, message string, columns []int) {
	payload := string(origin.Payload[:min(len(origin.Payload), maxShown+1)])
	d.Rejections = append(d.Rejections, Rejection{
		Reason: reason, Columns: columns,
		Position: shown(origin.Position), Message: shown(message), Payload: shown(payload),
	})
}

func shown(s string) string {
	if len(s) > maxShown {
		s = s[:maxShown] + "..."
	}
	return connectors.ValidText(s)
}

func columnsOf(bad []BadValue) []int {
	columns := make([]int, len(bad))
	for i, b := range bad {
		columns[i] = b.Column
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

func explainBad(bad []BadValue) string {
	var messages []string
	for _, b := range bad {
		if !slices.Contains(messages, b.Message) {
			messages = append(messages, b.Message)
		}
	}
	return strings.Join(messages, "; ")
}

func (t *Timing) explain(d *decoded, r refusal, bad []BadValue) (reason, message string) {
	kind, at := d.batch.Columns[t.Column].Kind, d.times[r.row]
	switch r.flaw {
	case premature:
		return ReasonDecode, explainPremature(kind, at)
	case late:
		return ReasonLate, explainLate(kind, at, r.limit, t.Clock.Now())
	}
	if !slices.ContainsFunc(bad, func(b BadValue) bool { return b.Column == t.Column }) {
		bad = append([]BadValue{{Message: "event time is null"}}, bad...)
	}
	return ReasonDecode, explainBad(bad)
}

func explainPremature(kind types.Kind, at int64) string {
	return "event time " + formatTime(kind, at) + " is further ahead of the clock than max_future allows"
}

// suspiciousLead is how far ahead of the clock a watermark must be for a wrong time to be the likely cause.
const suspiciousLead = 24 * time.Hour

func explainLate(kind types.Kind, at, watermark, now int64) string {
	message := "event time " + formatTime(kind, at) + " is behind the watermark " + formatTime(kind, watermark)
	if watermark > now+suspiciousLead.Microseconds() {
		message += ", which is far ahead of the clock: if a row with a wrong time put it there, set max_future"
	}
	return message
}

func formatTime(kind types.Kind, at int64) string {
	switch at {
	case math.MinInt64:
		return "-infinity"
	case math.MaxInt64:
		return "infinity"
	}
	layout := "2006-01-02 15:04:05.999999"
	if kind == types.TimestamptzKind {
		layout += "-07"
	}
	return time.UnixMicro(at).UTC().Format(layout)
}
