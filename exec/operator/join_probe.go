package operator

import (
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// probe matches one batch of a join's input against the other side, a bounded chunk of pairs at a time.
type probe struct {
	*Join
	input int
	// rows has the batch's carried columns, and degrees, if its side is tracked, what each row has matched.
	rows    *batch.Batch
	degrees []int64

	// others holds the other half of each pair in the chunk, and pairs the rest.
	others relation.Gatherer
	pairs  []pair
}

// pair is a row of the batch and a row with the same key on the other side.
type pair struct {
	row, entry int32
	weight     int64
}

func (p *probe) run() error {
	other := p.sides[1-p.input]
	err := other.load(p.numbers)
	var row int32
	add := func(encoded []byte, weight int64, entry int32) bool {
		p.pairs = append(p.pairs, pair{row, entry, weight})
		if p.others.Add(encoded, weight*p.rows.Weights[row]); p.others.Full() {
			err = p.matchChunk()
		}
		return err == nil
	}
	for ; int(row) < p.rows.Len() && err == nil; row++ {
		other.each(p.numbers[row], add)
	}
	if err == nil && len(p.pairs) > 0 {
		err = p.matchChunk()
	}
	if err != nil || p.degrees == nil || p.probeOnly && p.input == 1 {
		return err
	}
	matched, alone := partitionRows(p.rows.Len(), func(row int) bool { return p.degrees[row] != 0 })
	if err := p.emitAlone(p.input, p.rows.Keep(alone), false); err != nil || p.spec.Kind.Pairs() {
		return err
	}
	return p.emitAlone(p.input, p.rows.Keep(matched), true)
}

func (p *probe) matchChunk() error {
	joined, pairs := p.assemble(), p.pairs
	matches := batch.AllRows(len(pairs))
	if p.pairs = p.pairs[:0]; p.conditions != nil {
		var failures kernel.Failures
		matches, failures = p.conditions.Select(joined)
		if err := p.ctx.rejectRows(slices.Concat(p.carried[0], p.carried[1]), joined, failures); err != nil {
			return err
		}
	}
	if len(matches) == 0 {
		// A long search that finds nothing never reaches the check that each emit makes.
		return p.ctx.Interrupted()
	}
	if p.degrees != nil {
		for _, i := range matches {
			p.degrees[pairs[i].row] += pairs[i].weight
		}
	}
	if p.spec.Tracks(1 - p.input) {
		if err := p.trackOthers(pairs, matches); err != nil {
			return err
		}
	}
	if !p.spec.Kind.Pairs() {
		return p.ctx.Interrupted()
	}
	return p.emit(joined.Pick(p.spec.Columns).Keep(matches))
}

// assemble returns the chunk's pairs as rows, the left columns first.
func (p *probe) assemble() *batch.Batch {
	joined, rows := p.others.Batch(p.kinds[1-p.input], nil), make([]int32, len(p.pairs))
	for i, pair := range p.pairs {
		rows[i] = pair.row
	}
	var halves [2][]*batch.Vector
	for _, column := range p.rows.Columns {
		halves[p.input] = append(halves[p.input], column.Take(rows))
	}
	halves[1-p.input] = joined.Columns
	joined.Columns = slices.Concat(halves[0], halves[1])
	return joined
}

// trackOthers updates the degrees of the other side's rows, and replaces what those show whose first match
// has come or whose last has gone.
func (p *probe) trackOthers(pairs []pair, matches []int32) error {
	side := 1 - p.input
	other := p.sides[side].(*countedRows)
	// A row that becomes matched is here with its weight, and one that ceases to be with the opposite.
	var flipped relation.Gatherer
	for _, i := range matches {
		e := other.touch(pairs[i].entry)
		was := e.degree
		if e.degree += p.rows.Weights[pairs[i].row]; was == 0 {
			flipped.Add(other.row(pairs[i].entry), e.count)
		} else if e.degree == 0 {
			flipped.Add(other.row(pairs[i].entry), -e.count)
		}
	}
	if flipped.Len() == 0 || p.probeOnly {
		return nil
	}
	rows := flipped.Batch(p.kinds[side], nil)
	if err := p.emitAlone(side, rows.Negate(), false); err != nil {
		return err
	}
	return p.emitAlone(side, rows, true)
}
