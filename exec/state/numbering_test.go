package state

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
)

// TestNumbersGoByFirstSight has more keys than a memo holds, in batches both too small for one and large enough.
func TestNumbersGoByFirstSight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var keys Keys
	var numbering Numbering
	want := map[float64]int32{}
	for range 100 {
		values := make([]float64, 1+random.IntN(4*minMemoRows))
		for i := range values {
			// Both zeros are one key.
			values[i] = math.Copysign(float64(random.IntN(1<<random.IntN(15))), float64(random.IntN(2))-0.5)
		}
		for row, got := range numbering.Number(&keys, batch.New(len(values), batch.Of(values...))) {
			if _, seen := want[values[row]]; !seen {
				want[values[row]] = int32(len(want))
			}
			if got != want[values[row]] {
				t.Fatalf("%v has the number %d, not %d", values[row], got, want[values[row]])
			}
		}
	}
}
