package format

import (
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
)

// Objects reads JSON objects for a caller that computes the defaults itself, as a table does whose are not constants.
type Objects struct{ decoder *jsonDecoder }

// NewObjects checks a format and returns its decoder.
func NewObjects(c connectors.SourceConfig) (Objects, error) {
	d, err := newPlainJSON(c)
	return Objects{d}, err
}

// Decode is that of Messages, for all fields. It also returns a boolean for each, true where the object lacks it.
func (o Objects) Decode(objects []Message) (_ *Decoded, omitted []*batch.Vector) {
	d := jsonMessages{jsonDecoder: o.decoder}
	s := d.scanners.Get().(*jsonScanner)
	defer d.scanners.Put(s)
	j, g := d.scanJoined(s, objects, slices.Repeat([]bool{true}, len(d.fields)))
	for _, slot := range g.slots {
		lacks := make([]bool, g.rows)
		for row := range lacks {
			lacks[row] = g.cells[row*g.width+slot].form == absent
		}
		omitted = append(omitted, batch.Of(lacks...))
	}
	return j.finish(g.finish()), omitted
}
