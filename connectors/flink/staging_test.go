package flink

import (
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/tests/s3"
)

// TestStagingOnS3 takes a folder through its life, with the test in the job's place.
func TestStagingOnS3(t *testing.T) {
	store := s3.Start(t)
	options := store.Options("stage")
	options[optionStaging] = options["path"]
	f, rival := openFolder(t, options), openFolder(t, options)
	program.Check(t, f.Offer(Manifest{Epoch: 1, Serial: 1}))
	if err := rival.Offer(Manifest{Epoch: 9}); err == nil {
		t.Error("a manifest was replaced unseen")
	}
	if m, err := rival.Offered(); err != nil || m.Serial != 1 {
		t.Errorf("got %v, %v", m, err)
	}
	var piece Piece
	piece.Add(batch.New(1, batch.Of[int64](7)))
	for number := range int64(2) {
		program.Check(t, f.WritePiece(0, number, &piece, 0))
	}
	metadata := "magivers\x00\x00\x00\x00\x00\x00\x00"
	store.PutAll(map[string]string{
		"stage/view/1/out/3.from.0.changes.0.2":     string(piece.data[:19]),
		"stage/view/1/checkpoints/chk-2/_metadata":  metadata + "\x02",
		"stage/view/1/savepoints/saved/_metadata":   metadata + "\x03",
		"stage/view/1/checkpoints/chk-4/unfinished": "",
	})
	last, err := f.LastCheckpoint(1)
	if err != nil || last != (Checkpoint{3, "1/savepoints/saved"}) {
		t.Errorf("got %v, %v", last, err)
	}
	if out, err := f.Harvest(1, 0, last.ID); err != nil || out.Streams["changes"][0].Values.Next().Int() != 7 {
		t.Errorf("got %v, %v", out, err)
	}
	program.Check(t, f.RemovePieces([]int64{1}))
	program.Check(t, f.RemoveEpochs(2, Checkpoint{}))
	program.Check(t, program.Compare("objects", store.Keys(""), []string{"stage/view/in/0.1", "stage/view/manifest.json"}))
	program.Check(t, f.Remove())
	program.Check(t, program.Compare("objects", store.Keys(""), nil))
}

func TestReachesOnlyWhatIsStoredLikeStaging(t *testing.T) {
	const ours, theirs = "http://127.0.0.1:1", "http://127.0.0.1:2"
	disk := map[string]string{optionStaging: "file:///stage"}
	bucket := map[string]string{optionStaging: "s3://bucket/stage", "s3.endpoint_url": ours}
	for _, c := range []struct {
		staging        map[string]string
		path, endpoint string
		want           bool
	}{
		{disk, "/data", "", true},
		{disk, "s3://bucket/data", ours, false},
		{bucket, "s3://bucket/data", ours, true},
		{bucket, "s3://bucket/data", theirs, false},
		{bucket, "/data", "", false},
	} {
		if got := newEngine(t, c.staging).Reaches(map[string]string{"path": c.path, "s3.endpoint_url": c.endpoint}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
