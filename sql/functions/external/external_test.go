package external

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	guests "github.com/millrace-db/millrace/tests/guest"
)

// FuzzReadTable sees that no lie about a length leads a reader outside the table.
func FuzzReadTable(f *testing.F) {
	kinds := []types.Kind{types.Int8, types.Text, types.Float8}
	whole := appendTable(nil, []int64{0, 1}, []*batch.Vector{batch.Of("a", "bc"), batch.Of(1.5)}, []int32{0, 1})
	if _, columns, err := readTable(whole, kinds); err != nil || columns[1].text(1) != "bc" {
		f.Fatalf("a sound table gives %v, %v", columns, err)
	}
	for i := range whole {
		if _, _, err := readTable(whole[:i], kinds); err == nil {
			f.Errorf("a table that is cut at %d is accepted", i)
		}
		f.Add(slices.Concat(whole[:i], []byte{0xff}, whole[i+1:]))
	}
	f.Fuzz(func(t *testing.T, table []byte) {
		rows, columns, err := readTable(slices.Clip(table), kinds)
		for row := 0; err == nil && row < rows; row++ {
			for i, kind := range kinds {
				values := batch.NewBuilder(kind, 1)
				if invalid := converterOf(kind)(values, columns[i], row); (invalid == nil) != (values.Len() == 1) {
					t.Errorf("%v, with %d values", invalid, values.Len())
				}
			}
		}
	})
}

func BenchmarkScalar(b *testing.B) {
	path := filepath.Join(b.TempDir(), "functions.wasm")
	guests.Build(b, "examples/wasm", path)
	module, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	code := Code{Language: Wasm, Entry: "luhn", Module: module, Memory: DefaultMemory, Timeout: time.Minute}
	code.Link(Head{Args: []types.Kind{types.Text}, Columns: kernel.Lone(types.Bool)})
	if err := code.Check(b.Context()); err != nil {
		b.Fatal(err)
	}
	for name, rows := range map[string]int{"row": 1, "batch": batch.Size} {
		b.Run(name, func(b *testing.B) {
			run, args := code.Scalar.Bind(kernel.Call{Env: &kernel.Env{}}), []*batch.Vector{batch.Of("4242424242424242").Repeat(rows)}
			for b.Loop() {
				var failures kernel.Failures
				if run(args, rows, &failures); failures != nil {
					b.Fatal(failures[0].Err)
				}
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
