package objects

import (
	"testing"

	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/tests/s3"
)

// TestRestore resumes one backup twice: with the destination as the backup left it, and then ahead of it.
func TestRestore(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", s3.Access)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3.Secret)
	t.Setenv("AWS_SESSION_TOKEN", "")
	store, original := s3.Start(t), program.Serve(t, t.TempDir())
	original.Connect().Must("CREATE TABLE t (n int) APPEND ONLY", "INSERT INTO t VALUES (1)",
		`CREATE SINK s FROM t WITH (connector = 'file', path = 's3://lake/out/', s3.endpoint_url = '`+store.Endpoint+`')
			FORMAT PLAIN ENCODE CSV (header = false)`, "FLUSH")
	backup := original.Backup(t)
	original.Terminate()
	for _, code := range []string{"", "55000"} {
		data, resume := program.Restore(t, backup)
		restored := program.Serve(t, data)
		c := restored.Connect()
		c.Must(resume, "INSERT INTO t VALUES (2)")
		expectCode(c, "FLUSH", code)
		restored.Terminate()
		var contents []string
		for _, key := range store.Keys("out/s-") {
			contents = append(contents, store.Get(key))
		}
		program.Check(t, program.Compare("objects", contents, []string{"1\n", "2\n"}))
	}
}
