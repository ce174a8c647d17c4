package system

import (
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/capture"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/types"
)

var sources = definition{
	name: "sources", kinds: []catalog.Kind{catalog.Source}, rows: sourceRow,
	columns: statusColumns(
		column("connector", types.Text), column("splits", types.Int8),
		column("position", types.Int8), column("lag", types.Int8),
		column("watermark", types.TimestamptzKind), column("watermark_split", types.Text),
		column("absent_fields", types.Text), column("retained_bytes", types.Int8),
	),
}

func sourceRow(s Subject, o *catalog.Object) ([][]any, error) {
	positions, err := exec.StoredPositions(s.Snapshot, o.ID)
	if err != nil {
		return nil, err
	}
	var position int64
	for _, p := range positions {
		position += p.End
	}
	frontier, err := exec.StoredFrontier(s.Snapshot, o.ID)
	if err != nil {
		return nil, err
	}
	watermark, holder, err := sourceWatermark(frontier, o)
	if !s.Actor.Knows(o) {
		holder = nil
	}
	var absent any
	if columns := frontier.Absent(o); columns != nil {
		absent = strings.Join(o.NamesOf(columns), ", ")
	}
	status := s.Activity.Source(o.ID)
	state, failing, lag := "running", status.Err, any(status.Lag)
	readsItself := func(reader *catalog.Object) bool { return slices.Contains(reader.Origins(), o.ID) }
	switch {
	case s.isPaused(o):
		state, failing = "paused", nil
	case !s.Catalog.IsRead(o) && s.Catalog.Any(readsItself) != nil:
		state, failing, lag = "remote", nil, nil
	case !s.Catalog.IsRead(o):
		state, failing, lag = "unused", nil, nil
	case status.Held != nil:
		state, failing = "paused", status.Held
	}
	var retained any
	if o.Connector.Captures {
		retained = status.Retained
		if stopped := capture.Stopped(capture.PlaceAt(positions[capture.Split].Offset)); stopped != nil {
			state, failing = "stopped", stopped
		}
	}
	own := []any{o.Connector.Name, int64(len(positions)), position, lag, watermark, holder, absent, retained}
	return s.statusRow(o, state, failing, own...), err
}

// sourceWatermark returns the watermark as an instant, and the split that holds it. Either may be nil.
func sourceWatermark(frontier source.Frontier, o *catalog.Object) (watermark, holder any, _ error) {
	if frontier.Holder != "" {
		holder = connectors.ValidText(frontier.Holder)
	}
	if frontier.Watermark == source.NoWatermark || o.Watermark == nil {
		return nil, holder, nil
	}
	instant := types.Timestamptz(frontier.Watermark)
	if o.Columns[o.Watermark.Column].Type.Kind == types.TimestampKind {
		zone, err := types.LoadZone(o.Zone)
		if err != nil {
			return nil, nil, err
		}
		// A time at the very end of the type's range has no instant, and is shown as it is.
		if local, err := types.NewWallClock(zone).Instant(types.Timestamp(instant)); err == nil {
			instant = local
		}
	}
	return time.UnixMicro(int64(instant)), holder, nil
}
