package tests

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// TestCrashWithWholeFiles kills the server while sinks of Parquet and Avro finish file after file, and views read
// those files back.
func TestCrashWithWholeFiles(t *testing.T) {
	random, data, output := dice(t)(), t.TempDir(), t.TempDir()
	encodings := []string{"parquet", "avro"}
	s := program.Serve(t, data)
	c := s.Connect()
	c.Must("CREATE TABLE event (id uuid, note text) APPEND ONLY")
	for _, encoding := range encodings {
		c.Must(
			fmt.Sprintf(`CREATE SINK to_%s FROM event WITH (connector = 'file', path = '%s', max_file_size = '100KB',
				rollover_interval = '20 milliseconds') FORMAT PLAIN ENCODE %[1]s`, encoding, output),
			fmt.Sprintf(`CREATE TABLE from_%s (id uuid, note text) WITH (connector = 'file', path = '%s/*.%[1]s')
				FORMAT PLAIN ENCODE %[1]s`, encoding, output),
		)
	}
	for range 12 {
		stopped := make(chan error)
		go func() { stopped <- insertForEver(c) }()
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		s.Kill()
		if err := <-stopped; !program.IsDisconnection(err) {
			t.Fatal(err)
		}
		s = program.Serve(t, data, "--workers", fmt.Sprint(1+random.IntN(3)))
		c = s.Connect()
	}

	// With no FLUSH, it is rollover_interval that finishes the last files.
	c.Must("INSERT INTO event VALUES (gen_random_uuid(), 'last')")
	for _, encoding := range encodings {
		c.Await("SELECT count(*) FROM from_"+encoding+" WHERE note = 'last'", "1")
	}
	c.Must("FLUSH")
	for _, encoding := range encodings {
		program.Check(t, c.VerifySame("event", "from_"+encoding, "id, note"))
	}
	c.Expect("SELECT * FROM mr_catalog.rejected_counts")
	s.Terminate()
	if drafts, _ := filepath.Glob(filepath.Join(output, ".*.draft")); drafts != nil {
		t.Errorf("drafts are left: %q", drafts)
	}
}

func insertForEver(c *program.Client) (err error) {
	for err == nil {
		err = c.Exec("INSERT INTO event SELECT gen_random_uuid(), md5(n::text) FROM generate_series(1, 500) n")
	}
	return err
}
