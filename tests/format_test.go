package tests

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/tests/program"
)

var keepStore = flag.String("keep-store", "", "write store.zip in this folder of testdata/stores, which has none yet")

// TestKeptStoresOpen takes each store that an earlier build made from before.sql through after.sql. It must hold what
// a new store does at both points.
func TestKeptStoresOpen(t *testing.T) {
	folders, err := os.ReadDir("testdata/stores")
	program.Check(t, err)
	for _, entry := range folders {
		t.Run(entry.Name(), func(t *testing.T) {
			folder := filepath.Join("testdata/stores", entry.Name())
			if entry.Name() == *keepStore {
				writeStore(t, folder)
			}
			kept := program.Serve(t, unpackStore(t, folder), "--workers", "3").Connect()
			fresh := program.Serve(t, filepath.Join(t.TempDir(), "data")).Connect()
			runFile(fresh, folder, "before.sql")
			before := expectSameRelations(kept, fresh)
			runFile(kept, folder, "after.sql")
			runFile(fresh, folder, "after.sql")
			for name, rows := range expectSameRelations(kept, fresh) {
				if len(before[name]) == 0 || program.Compare(name, rows, before[name]) == nil {
					t.Errorf("%s shows nothing, as it was empty or did not change", name)
				}
			}
		})
	}
}

func runFile(c *program.Client, folder, name string) {
	script, err := os.ReadFile(filepath.Join(folder, name))
	program.Check(c.T, err)
	for _, piece := range parser.Split(string(script)) {
		c.Must(piece.Text)
	}
}

// expectSameRelations returns the rows of each table and view.
func expectSameRelations(kept, fresh *program.Client) map[string][]string {
	rows := func(sql string) []string {
		want, err := fresh.Query(sql)
		program.Check(fresh.T, err)
		kept.Expect(sql, want...)
		return want
	}
	rows("SHOW CREATE ALL WITH (roles = true)")
	relations := map[string][]string{}
	for _, kind := range []string{"TABLES", "VIEWS", "MATERIALIZED VIEWS"} {
		for _, name := range rows("SHOW " + kind) {
			relations[name] = rows(fmt.Sprint("TABLE ", name))
		}
	}
	return relations
}

func unpackStore(t *testing.T, folder string) (data string) {
	archive, err := zip.OpenReader(filepath.Join(folder, "store.zip"))
	program.Check(t, err)
	defer archive.Close()
	home := t.TempDir()
	program.Check(t, os.CopyFS(home, archive))
	program.Check(t, os.Chmod(filepath.Join(home, "data.key"), 0o600))
	return filepath.Join(home, "data")
}

func writeStore(t *testing.T, folder string) {
	home := t.TempDir()
	s := program.Serve(t, filepath.Join(home, "data"), "--workers", "2")
	runFile(s.Connect(), folder, "before.sql")
	s.Terminate()
	file, err := os.OpenFile(filepath.Join(folder, "store.zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	program.Check(t, err)
	archive := zip.NewWriter(file)
	program.Check(t, archive.AddFS(os.DirFS(home)))
	program.Check(t, archive.Close())
	program.Check(t, file.Close())
}
