package migrations

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

// TestExample has goose itself run what users copy, with real files in the place of the fixtures.
func TestExample(t *testing.T) {
	const last = 5
	folder, err := filepath.Abs("../../examples/migrations/migrations")
	program.Check(t, err)
	work := t.TempDir()
	binary, err := program.Build(work)
	program.Check(t, err)
	// The sinks' paths count from the server's working folder.
	command := program.ServeCommand(binary, t.TempDir())
	command.Dir = work
	program.Check(t, os.WriteFile(filepath.Join(work, "sales.jsonl"), []byte(
		`{"id": 1, "sku": "a", "quantity": 2, "price": 300, "at": "2025-03-01 09:00"}`+"\n"+
			`{"id": 2, "sku": "a", "quantity": 1, "price": 5, "at": "2025-03-01 11:00"}`+"\n"), 0o600))
	t.Setenv("SALES_FOLDER", "sales.jsonl")
	server, goose := program.LaunchCommand(t, command).Ready(), gooseTool{os.DirFS(folder)}
	for _, version := range []int{last, 0, last} {
		program.Check(t, goose.moveTo(t.Context(), server.URL(), version))
	}
	server.Connect().Expect("SELECT largest FROM hourly_revenue", "600.00")
}
