package expr

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/sequence"
)

const (
	// firstPortion is how many rows are evaluated before anything is known of the size of the results.
	firstPortion = 16
	// portionBytes is about the most that the calls of a program should make at a time.
	portionBytes = 8 << 20
)

// growth watches the calls whose results vary in width. Given a whole batch, one such as repeat could make gigabytes.
type growth struct {
	// portion is how many rows to take next, or 0 if there is no such call.
	portion int
	// made counts the bytes of their results for a portion, and spent those for one evaluation.
	made, spent int
	pace
}

func (g *growth) watch(e *Expr, evaluate evaluator) evaluator {
	if e.Type.Kind.Width() != 0 {
		return evaluate
	}
	g.portion = firstPortion
	return func(r *rows) *batch.Vector {
		if r.isCrowded(g.spent) {
			return r.giveUp(e.Type.Kind)
		}
		result := evaluate(r)
		g.spent += len(result.Data)
		// A single value stands for every row, and may yet be copied for each.
		g.made += len(result.Data) * r.count / result.Len
		return result
	}
}

// pace counts the calls that need their rows apart.
type pace struct{ volatile, onSequences, draws int }

func (p *pace) note(f *functions.Resolved) {
	if f.Volatility != kernel.Volatile {
		return
	}
	p.volatile++
	if sequence.UsesSequence(f.Name) {
		p.onSequences++
	}
	if f.Name == "nextval" {
		p.draws++
	}
}

// eachRow reports whether one call may see what another does to a sequence, so that rows must go one at a time.
func (p *pace) eachRow() bool { return p.onSequences > max(p.draws, 1) }

// InPortions passes a batch to a function that evaluates the program on it: whole, unless volatile calls need its rows
// apart, or the rows before it suggest that it would take too much memory.
func (p *Program) InPortions(b *batch.Batch, evaluate func(*batch.Batch) error) error {
	if p.growth.volatile == 0 {
		return p.withinMemory(b, evaluate)
	}
	divide := p.withinMemory
	if p.growth.eachRow() {
		divide = rowByRow
	}
	// Each of the copies that a weight counts gets its own value.
	for copies := range b.Unrolled {
		if err := divide(copies, evaluate); err != nil {
			return err
		}
	}
	return nil
}

func rowByRow(b *batch.Batch, evaluate func(*batch.Batch) error) (err error) {
	for row := 0; err == nil && row < b.Len(); row++ {
		err = evaluate(b.Keep([]int32{int32(row)}))
	}
	return err
}

func (p *Program) withinMemory(b *batch.Batch, evaluate func(*batch.Batch) error) error {
	g := p.growth
	if g.portion == 0 {
		return evaluate(b)
	}
	for rows := batch.AllRows(b.Len()); len(rows) > 0; {
		some := rows[:min(g.portion, len(rows))]
		g.made, rows = 0, rows[len(some):]
		if err := evaluate(b.Keep(some)); err != nil {
			return err
		}
		g.portion = max(portionBytes*len(some)/(g.made+1), 1)
	}
	return nil
}
