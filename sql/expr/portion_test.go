package expr

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

func TestPortionsFollowTheWidthOfResults(t *testing.T) {
	for width, want := range map[int][]int{10: {16, 34, 50}, portionBytes / 21: {16, 21, 13, 21, 21, 8}} {
		p, value := &Program{growth: &growth{}}, batch.Of(strings.Repeat("x", width))
		wide := p.growth.watch(&Expr{Type: types.Text.Type()}, func(*rows) *batch.Vector { return value })
		var sizes []int
		for range 2 {
			_ = p.InPortions(batch.New(50), func(b *batch.Batch) error {
				wide(wholeBatch(b))
				sizes = append(sizes, b.Len())
				return nil
			})
		}
		if !slices.Equal(sizes, want) {
			t.Errorf("values of %d bytes come in portions of %v, not %v", width, sizes, want)
		}
	}
}
