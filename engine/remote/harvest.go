package remote

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var errLostCheckpoint = pgerr.New(pgerr.DataCorrupted, "the job's last checkpoint is missing from the staging folder").
	Hintf("Put the folder back, or drop the view or sink and create it again.")

// harvest adds the job's next output to the exchange. Once a fenced job has no more, it begins the next epoch.
func (d *driver) harvest() (err error) {
	l := d.ledger
	var final flink.Checkpoint
	switch l.Phase {
	case idle:
		return nil
	case fenced:
		// The fence must stand before the last checkpoint is looked for.
		if err := d.commit(); err != nil {
			return err
		}
		if final, err = d.folder.LastCheckpoint(l.Epoch); err != nil {
			return err
		}
		if final.ID == 0 {
			final = l.Restore
		}
		if final.ID < l.Harvested {
			return errLostCheckpoint
		}
	}
	if l.Phase == live || final.ID > l.Harvested {
		if err := d.take(final.ID); err != nil {
			return err
		}
	}
	if l.Phase == fenced && final.ID == l.Harvested {
		l.Epoch, l.Phase, l.Restore = l.Epoch+1, idle, final
	}
	return nil
}

func (d *driver) take(final int64) error {
	out, err := d.folder.Harvest(d.ledger.Epoch, d.ledger.Harvested, final)
	if err != nil || out.Checkpoint == d.ledger.Harvested {
		return err
	}
	for records := range slices.Chunk(net(out.Streams[script.Changes]), batch.Size) {
		d.takeChanges(records)
	}
	for _, r := range out.Streams[script.Failures] {
		d.exchange.Failures = append(d.exchange.Failures, failureOf(r))
	}
	for number := range d.ledger.Inputs {
		for _, report := range out.Streams[strconv.Itoa(number)] {
			if rejection := d.ledger.Inputs[number].note(report.Values); rejection != nil {
				d.exchange.Rejections = append(d.exchange.Rejections, *rejection)
			}
		}
	}
	if d.ledger.Harvested, d.hasMore = out.Checkpoint, true; d.ledger.Phase == live {
		d.watch.heard, d.watch.failure, d.watch.wait = time.Now(), nil, 0
	}
	return nil
}

// takeChanges sets aside a row that its types cannot hold, as when a sum has grown too large, and takes the others.
func (d *driver) takeChanges(records []flink.Record) {
	switch rows, err := flink.Rows(records, d.node.Kinds()); {
	case err == nil:
		d.exchange.Changes = append(d.exchange.Changes, rows)
	case len(records) == 1:
		failure := rejects.ErrorRow{Err: pgerr.From(err), Row: "a row of the result", Count: records[0].Weight}
		d.exchange.Failures = append(d.exchange.Failures, failure)
	default:
		d.takeChanges(records[:len(records)/2])
		d.takeChanges(records[len(records)/2:])
	}
}

// net cancels rows against their retractions. What is append-only at each checkpoint need not be so in between.
func net(records []flink.Record) []flink.Record {
	if !slices.ContainsFunc(records, func(r flink.Record) bool { return r.Weight < 0 }) {
		return records
	}
	var sums state.Deltas
	for _, r := range records {
		sums.Add(r.Values, r.Weight, 0)
	}
	records = records[:0]
	for sum := range sums.All {
		records = append(records, flink.Record{Weight: sum.Weight, Values: sum.Key})
	}
	return records
}

// shownBytes bounds the text of a row that fails.
const shownBytes = 2048

func failureOf(r flink.Record) rejects.ErrorRow {
	const codeLength = 5
	failure, row := r.Values.Next().Text(), r.Values.Next().Text()
	return rejects.ErrorRow{
		Err: &pgerr.Error{Code: pgerr.Code(failure[:codeLength]), Message: failure[codeLength:]},
		Row: strings.ToValidUTF8(row[:min(len(row), shownBytes)], ""), Count: r.Weight,
	}
}

// note takes in a report from the task of an input, and returns the rejection that it amounts to, if any.
func (p *progress) note(report flink.Values) *source.Rejection {
	number := func() int64 { return report.Next().Int() }
	text := func() string { return connectors.ValidText(report.Next().Text()) }
	switch text() {
	case "relayed":
		p.Read = max(p.Read, number())
	case "read":
		if f := p.file(number()); f != nil {
			f.Offset, f.Watermark, f.Unseen = max(f.Offset, number()), number(), ""
		}
	case "passed":
		task, tasks := number(), int(number())
		if len(p.Passed) != tasks {
			p.Passed = slices.Repeat([]int64{source.NoWatermark}, tasks)
		}
		p.Passed[task] = number()
	case "unseen":
		// It may only have been renamed, which the next manifest will say.
		switch f := p.file(number()); {
		case f == nil || f.Offset >= f.Size || flink.URLOf(f.Path) != text():
		case f.Gone:
			f.Offset = f.Size
			return &source.Rejection{
				Reason: source.ReasonDecode, Position: f.Path, Message: "the file went before Flink had read all of it",
			}
		default:
			f.Unseen = text()
		}
	case "rejected":
		return &source.Rejection{Reason: text(), Position: text(), Message: text(), Payload: text()}
	}
	return nil
}
