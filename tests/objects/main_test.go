package objects

import (
	"flag"
	"fmt"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/tests/s3"
)

var kills = flag.Int("kills", 8, "how often the server is killed")

func TestMain(m *testing.M) { program.Main(m) }

// createLake returns the statement that makes the connection lake, to a folder of the bucket.
func createLake(store *s3.Server) string {
	return fmt.Sprintf(`CREATE CONNECTION lake WITH (type = 'file', root = 's3://lake/data', s3.endpoint_url = '%s',
		s3.region_name = 'us-east-1', s3.credentials.access = '%s', s3.credentials.secret = '%s')`,
		store.Endpoint, s3.Access, s3.Secret)
}
