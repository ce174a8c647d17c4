package system

import (
	"math"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/types"
)

var sources = definition{
	name:  "sources",
	kinds: []catalog.Kind{catalog.Source},
	rows:  sourceRow,
	columns: statusColumns(
		column("connector", types.Text),
		column("splits", types.Int8),
		column("watermark", types.TimestamptzKind),
	),
}

func sourceRow(s Subject, o *catalog.Object) ([][]any, error) {
	positions, err := exec.StoredPositions(s.Snapshot, o.ID)
	least := int64(math.MaxInt64)
	for _, position := range positions {
		least = min(least, position.Watermark)
	}
	var watermark any
	if least != source.NoWatermark && least != math.MaxInt64 {
		watermark = time.UnixMicro(least)
	}
	state, failing := "running", s.Activity.SourceError(o.ID)
	if len(s.Catalog.Dependents(o)) == 0 {
		state, failing = "unused", nil
	}
	return s.statusRow(o, state, failing, o.Connector.Name, int64(len(positions)), watermark), err
}
