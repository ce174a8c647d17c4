package expr

import "github.com/millrace-db/millrace/sql/batch"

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
	made    int
}

func (g *growth) watch(e *Expr, evaluate evaluator) evaluator {
	if e.Type.Kind.Width() != 0 {
		return evaluate
	}
	g.portion = firstPortion
	return func(r *rows) *batch.Vector {
		result := evaluate(r)
		// A single value stands for every row, and may yet be copied for each.
		g.made += len(result.Data) * r.count / result.Len
		return result
	}
}

// InPortions passes a batch to a function that evaluates the program on it: whole, unless the rows before it suggest
// that this would take too much memory.
func (p *Program) InPortions(b *batch.Batch, evaluate func(*batch.Batch) error) error {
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
