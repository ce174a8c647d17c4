package remote

import (
	"bytes"
	"fmt"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// pieceBytes is where a piece is cut, unless that is within an epoch that retracts.
const pieceBytes = 32 << 20

// relay writes a piece of an input's log to the staging folder, if there is anything to say.
func (d *driver) relay(now checkpoint.Moment, number int, p *progress) error {
	in := d.inputs()[number]
	if in.Port == 0 {
		return d.relayOneRow(number, p)
	}
	leaf, slot := d.node.Inputs[in.Port], d.node.RelaySlot(in.Port)
	scan := leaf.Op.(*physical.Scan)
	r := &relaying{Input: in, progress: p, kinds: leaf.Kinds(), relation: now.Catalog.Object(scan.Relation)}
	floor, hasMore, err := r.drain(now.Read(relation.Collection(d.owner, slot)))
	if err != nil {
		return err
	}
	watermark := p.Watermark
	if in.IsClocked() && !hasMore {
		stored := exec.StoredWatermarks(now.Snapshot, now.Catalog, source.NoWatermark)
		watermark = max(watermark, stored(catalog.InputOf(scan.Relation, scan.Columns[in.Time])),
			d.closingWatermark(in, r.relation, p.Latest))
	}
	if floor == nil && watermark == p.Watermark {
		return nil
	}
	if err := d.folder.WritePiece(number, p.Written, &r.piece, watermark); err != nil {
		return err
	}
	p.Written, p.Watermark, d.hasMore = p.Written+1, watermark, d.hasMore || hasMore
	if d.exchange.Rejections = append(d.exchange.Rejections, r.rejected...); floor != nil {
		if d.exchange.Relayed == nil {
			d.exchange.Relayed = map[catalog.Slot][]byte{}
		}
		d.exchange.Relayed[slot] = floor
	}
	return nil
}

func (d *driver) relayOneRow(number int, p *progress) error {
	if p.Written > 0 {
		return nil
	}
	var piece flink.Piece
	piece.Add(batch.New(1))
	p.Written = 1
	return d.folder.WritePiece(number, 0, &piece, source.NoWatermark)
}

// relaying turns a log into a piece.
type relaying struct {
	script.Input
	progress *progress
	relation *catalog.Object
	kinds    []types.Kind
	piece    flink.Piece
	rejected []source.Rejection
	// rows and weights are yet to be added to the piece.
	rows    [][]byte
	weights []int64
}

// drain returns the key below which it has taken everything, or nil if there was nothing.
func (r *relaying) drain(log storage.Reader) (floor []byte, hasMore bool, _ error) {
	var changes state.Deltas
	epochLength, entries := len(relation.EpochKey(0)), log.Scan(nil, nil)
	for entries.Next() {
		if floor != nil && (!r.Retracts || !bytes.HasPrefix(entries.Key(), floor[:epochLength])) {
			r.addNet(&changes)
			if hasMore = r.piece.Bytes() >= pieceBytes; hasMore {
				break
			}
		}
		for row, weight := range state.Bundle(entries.Value()).All {
			if r.Retracts {
				changes.Add(row, weight, 0)
			} else {
				r.add(row, weight)
			}
		}
		r.flush()
		floor = state.After(entries.Key())
	}
	r.addNet(&changes)
	return floor, hasMore, entries.Err()
}

// addNet adds an epoch's changes, the retractions first. A checkpoint can fall anywhere among them, and must find no
// row retracted before it came, nor two with one key.
func (r *relaying) addNet(changes *state.Deltas) {
	for _, retractions := range []bool{true, false} {
		for change := range changes.All {
			if change.Weight < 0 == retractions {
				r.add(change.Key, change.Weight)
			}
		}
	}
	r.flush()
	*changes = state.Deltas{}
}

func (r *relaying) add(row []byte, weight int64) {
	if r.rows, r.weights = append(r.rows, row), append(r.weights, weight); len(r.rows) >= batch.Size {
		r.flush()
	}
}

func (r *relaying) flush() {
	if len(r.rows) == 0 {
		return
	}
	rows := &batch.Batch{Columns: batch.DecodeRows(r.rows, r.kinds, nil), Weights: r.weights}
	if r.IsClocked() {
		rows = r.punctual(rows)
	}
	r.piece.Add(rows)
	r.rows, r.weights = r.rows[:0], r.weights[:0]
}

// punctual rejects the rows that Flink's windows would drop in silence, or misplace. Some are late only after a bounded
// run has closed the job's windows, which moves no watermark here.
func (r *relaying) punctual(rows *batch.Batch) *batch.Batch {
	var kept []int32
	for row, moment := range batch.Times(rows.Columns[r.Time]) {
		reason, flaw := source.ReasonLate, "is in a window that an earlier run has closed"
		if !types.Timestamp(moment).IsFinite() {
			reason, flaw = source.ReasonDecode, "is a time that no window on Flink can hold"
		} else if moment >= r.progress.Watermark {
			kept, r.progress.Latest = append(kept, int32(row)), max(r.progress.Latest, moment)
			continue
		}
		shown := codec.TextPrinter(r.kinds[r.Time], time.UTC)(nil, rows.Columns[r.Time], row)
		r.rejected = append(r.rejected, source.Rejection{
			Reason: reason, Position: r.relation.Name, Message: fmt.Sprintf("%s %s", shown, flaw),
		})
	}
	return rows.Keep(kept)
}
