package source

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// maxShown bounds each string of a Rejection, in bytes of input.
const maxShown = 4096

// sift divides a judged chunk between a delivery's batch and its rejections.
func (w *worker) sift(d *decoded, records connectors.Records, into *Delivery) {
	for _, b := range d.broken {
		into.reject(b.Origin, ReasonDecode, b.Message, nil)
	}
	rows := d.batch
	if len(d.bad)+len(d.untimed)+len(d.late) > 0 {
		rows = rows.Keep(w.siftRows(d, records, into))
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

// siftRows rejects the rows that are untimed, late or bad, and returns those that some view may get.
func (w *worker) siftRows(d *decoded, records connectors.Records, into *Delivery) []int32 {
	kept := make([]int32, 0, d.batch.Len())
	for row := range int32(d.batch.Len()) {
		bad := d.takeBad(row)
		switch {
		case len(d.untimed) > 0 && d.untimed[0] == row:
			d.untimed = d.untimed[1:]
			into.reject(records.Origin(int(row)), ReasonDecode, w.explainUntimed(bad), nil)
		case len(d.late) > 0 && d.late[0].row == row:
			message := explainLate(d.batch.Columns[w.timeColumn].Kind, d.times[row], d.late[0].watermark)
			d.late = d.late[1:]
			into.reject(records.Origin(int(row)), ReasonLate, message, nil)
		default:
			if len(bad) > 0 {
				into.reject(records.Origin(int(row)), ReasonDecode, explainBad(bad), columnsOf(bad))
			}
			for _, b := range bad {
				b.Row = int32(len(kept))
				into.Bad = append(into.Bad, b)
			}
			kept = append(kept, row)
		}
	}
	return kept
}

// takeBad removes and returns the bad values of a row. Those of earlier rows must have been taken.
func (d *decoded) takeBad(row int32) (bad []BadValue) {
	n := 0
	for n < len(d.bad) && d.bad[n].Row == row {
		n++
	}
	bad, d.bad = d.bad[:n], d.bad[n:]
	return bad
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

func (w *worker) explainUntimed(bad []BadValue) string {
	if slices.ContainsFunc(bad, func(b BadValue) bool { return b.Column == w.timeColumn }) {
		return explainBad(bad)
	}
	return explainBad(append([]BadValue{{Message: "event time is null"}}, bad...))
}

func explainLate(kind types.Kind, at, watermark int64) string {
	layout := "2006-01-02 15:04:05.999999"
	if kind == types.TimestamptzKind {
		layout += "-07"
	} else if kind != types.TimestampKind {
		return "event time is behind the watermark"
	}
	format := func(micros int64) string { return time.UnixMicro(micros).UTC().Format(layout) }
	return "event time " + format(at) + " is behind the watermark " + format(watermark)
}
