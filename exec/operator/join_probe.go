package operator

import (
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/batch"
)

// probe matches one batch of a join's input against the other side, a bounded chunk of pairs at a time.
type probe struct {
	*Join
	input int
	// rows has the batch's carried columns, and degrees, if its side is tracked, what each row has matched.
	rows    *batch.Batch
	degrees []int64

	// bytes is the size of the other side's rows in the chunk.
	bytes int
}

// pair is a row of the batch and a row with the same key on the other side.
type pair struct {
	row, entry int32
	// weight and encoded are those of the other row.
	weight  int64
	encoded []byte
}

// maxChunkBytes keeps a chunk of wide rows within the processor's cache.
const maxChunkBytes = 512 << 10

func (p *probe) run() error {
	other := p.sides[1-p.input]
	err := other.load(p.numbers)
	var row int32
	size := p.rows.MaxCopies(batch.Size)
	add := func(encoded []byte, weight int64, entry int32) bool {
		p.pairs, p.bytes = append(p.pairs, pair{row, entry, weight, encoded}), p.bytes+len(encoded)
		if len(p.pairs) >= size || p.bytes >= maxChunkBytes {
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
	pairs := p.pairs
	p.pairs, p.bytes = p.pairs[:0], 0
	defer clear(pairs)
	matches, err := p.test(pairs)
	if err != nil {
		return err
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
	return p.emit(p.assemble(pairs, matches, p.emitted).Pick(p.spec.Columns))
}

// test returns the pairs that meet the conditions, having decoded only the columns that those read.
func (p *probe) test(pairs []pair) ([]int32, error) {
	all := batch.AllRows(len(pairs))
	if p.conditions == nil {
		return all, nil
	}
	matches, failures := p.conditions.Select(p.assemble(pairs, all, p.tested))
	if len(failures) == 0 {
		return matches, nil
	}
	columns := slices.Concat(p.carried[0], p.carried[1])
	return matches, p.ctx.rejectRows(columns, p.assemble(pairs, all, slices.Repeat([]bool{true}, len(columns))), failures)
}

// assemble returns some pairs as rows, the left columns first. Those that are not wanted are nil.
func (p *probe) assemble(pairs []pair, chosen []int32, wanted []bool) *batch.Batch {
	joined := &batch.Batch{Columns: make([]*batch.Vector, len(wanted)), Weights: make([]int64, len(chosen))}
	p.own, p.others = p.own[:0], p.others[:0]
	for i, index := range chosen {
		pair := &pairs[index]
		p.own, p.others = append(p.own, pair.row), append(p.others, pair.encoded)
		joined.Weights[i] = pair.weight * p.rows.Weights[pair.row]
	}
	starts, other := [2]int{0, len(p.kinds[0])}, 1-p.input
	for i, column := range p.rows.Columns {
		if wanted[starts[p.input]+i] {
			joined.Columns[starts[p.input]+i] = column.Take(p.own)
		}
	}
	copy(joined.Columns[starts[other]:], batch.DecodeRows(p.others, p.kinds[other], wanted[starts[other]:]))
	clear(p.others)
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
