package objects

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/tests/s3"
)

// TestKills takes JSON on S3 through a view to Parquet on S3, with and without partitions.
func TestKills(t *testing.T) {
	const objectsPerRun, rowsPerObject = 4, 2000
	store, data := s3.Start(t), t.TempDir()
	s := program.Serve(t, data)
	c := s.Connect()
	c.Must(createLake(store),
		`CREATE SOURCE event (id bigint, note text) WITH (connection = lake, path = 'in/*.jsonl', rate_limit = 20000)
			FORMAT PLAIN ENCODE JSON`,
		"CREATE MATERIALIZED VIEW kept AS SELECT id, id % 5 AS bucket, note FROM event WHERE id % 7 <> 0",
		`CREATE SINK flat FROM kept WITH (connection = lake, path = 'flat/', max_file_size = '30KB',
			rollover_interval = '20 milliseconds') FORMAT PLAIN ENCODE PARQUET`,
		`CREATE SINK parted FROM kept WITH (connection = lake, path = 'parted/', partition_by = 'bucket',
			max_open_partitions = 2, rollover_interval = '20 milliseconds') FORMAT PLAIN ENCODE PARQUET`)
	rows := 0
	for range *kills {
		for range objectsPerRun {
			var lines strings.Builder
			for range rowsPerObject {
				rows++
				fmt.Fprintf(&lines, `{"id":%d,"note":"n%[1]d"}`+"\n", rows)
			}
			store.Put(fmt.Sprintf("data/in/%09d.jsonl", rows), lines.String())
		}
		flushed := c.Start("FLUSH")
		time.Sleep(time.Duration(rand.IntN(600)) * time.Millisecond)
		s.Kill()
		if err := <-flushed; err != nil && !program.IsDisconnection(err) {
			t.Fatal(err)
		}
		s = program.Serve(t, data, "--workers", fmt.Sprint(1+rand.IntN(3)))
		c = s.Connect()
	}
	c.Must("FLUSH", fmt.Sprintf(`CREATE VIEW wanted AS SELECT id, id %% 5 AS bucket, 'n' || id AS note
		FROM generate_series(1::bigint, %d) id WHERE id %% 7 <> 0`, rows))
	for _, path := range []string{"flat/", "parted/bucket=*/*.parquet"} {
		c.Must(fmt.Sprintf("CREATE TABLE back WITH (connection = lake, path = '%s') FORMAT PLAIN ENCODE PARQUET", path),
			"FLUSH")
		program.Check(t, c.VerifySame("wanted", "back", "id, bucket, note"))
		c.Expect("SELECT * FROM mr_catalog.rejected_counts")
		c.Must("DROP TABLE back")
	}
	s.Terminate()
	if uploads := store.Uploads(); uploads != nil {
		t.Errorf("uploads are left: %q", uploads)
	}
}
