package flink

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func newEngine(t *testing.T, options map[string]string) *Engine {
	options[optionURL], options[optionInterval] = "http://127.0.0.1:1", "1000"
	e, err := NewEngine(options)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func openFolder(t *testing.T, options map[string]string) *Folder {
	f, err := newEngine(t, options).Open(t.Context(), "view")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

// withJournals returns a folder in whose first epoch each file has one record, its own name.
func withJournals(t *testing.T, names string) *Folder {
	f := openFolder(t, map[string]string{optionStaging: "file://" + t.TempDir()})
	for name := range strings.FieldsSeq(names) {
		var p Piece
		p.Add(batch.New(1, batch.Of(name)))
		if _, err := f.files.Swap(f.path(1, journalsFolder, name), p.data, ""); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func TestHarvest(t *testing.T) {
	for name, c := range map[string]struct {
		files            string
		after, final, to int64
		want             string
	}{
		"nothing complete": {files: "1.from.0.changes.0.2"},
		"up to the mark": {
			files: "1.from.0.changes.0.2 3.after.1.changes.0.2 4.after.3.changes.0.2 3.complete", to: 3,
			want: "1.from.0.changes.0.2 3.after.1.changes.0.2",
		},
		"each writer": {
			files: "2.from.0.changes.0.2 2.from.0.changes.1.2 5.after.2.changes.1.2 2.complete 5.complete", after: 2, to: 5,
			want: "5.after.2.changes.1.2",
		},
		"past a failed attempt": {
			files: "2.after.1.changes.0.2 4.after.2.changes.0.2 5.after.4.changes.0.2 7.from.3.changes.0.2 7.complete", after: 1, to: 7,
			want: "2.after.1.changes.0.2 7.from.3.changes.0.2",
		},
		"past two": {
			files: "4.from.3.changes.0.2 6.from.3.changes.0.2 8.from.3.changes.0.2 8.complete", after: 3, to: 8, want: "8.from.3.changes.0.2",
		},
		"a checkpoint that was never announced": {
			files: "2.after.1.changes.0.2 3.after.2.changes.0.2 3.complete", after: 1, final: 2, to: 2, want: "2.after.1.changes.0.2",
		},
		"past a task that is gone": {
			files: "5.after.4.changes.1.2 6.after.5.changes.1.2 7.from.5.changes.0.1 7.complete", after: 4, to: 7,
			want: "5.after.4.changes.1.2 7.from.5.changes.0.1",
		},
		"in numeric order": {
			files: "9.after.8.changes.0.2 10.after.9.changes.0.2 10.complete", after: 8, to: 10,
			want: "9.after.8.changes.0.2 10.after.9.changes.0.2",
		},
	} {
		out, err := withJournals(t, c.files).Harvest(1, c.after, c.final)
		var got []string
		for _, r := range out.Streams["changes"] {
			got = append(got, r.Values.Next().Text())
		}
		if err != nil || out.Checkpoint != c.to || !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %v up to %d, %v", name, got, out.Checkpoint, err)
		}
	}
}

func TestHarvestRefusesGapsAndRepeats(t *testing.T) {
	torn := withJournals(t, "3.after.2.changes.0.2 3.complete")
	if err := os.Truncate(torn.path(1, journalsFolder, "3.after.2.changes.0.2"), 17); err != nil {
		t.Fatal(err)
	}
	for _, f := range []*Folder{
		withJournals(t, "5.after.4.changes.0.2 5.complete"), withJournals(t, "5.from.1.changes.0.2 5.complete"), torn,
	} {
		if _, err := f.Harvest(1, 2, 0); !pgerr.Is(err, pgerr.DataCorrupted) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRemoveJournals(t *testing.T) {
	f := withJournals(t, "2.x.draft 3.y.draft 3.after.2.changes.0.2 3.complete 4.after.3.changes.0.2")
	if err := f.RemoveJournals(1, 3); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(f.path(1, journalsFolder, "*"))
	if want := []string{f.path(1, journalsFolder, "3.y.draft"), f.path(1, journalsFolder, "4.after.3.changes.0.2")}; !slices.Equal(left, want) {
		t.Errorf("left %v", left)
	}
}
