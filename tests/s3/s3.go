// Package s3 starts a throw-away MinIO on the loopback address. The server ends with the test, even one that crashes.
package s3

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

// The server's one bucket, and its keys.
const (
	Bucket = "lake"
	Access = "test-access-key"
	Secret = "test-secret-key" //nolint:gosec // of a server that lasts seconds
)

// supervisor runs its arguments until its standard input closes, which it does however the test ends.
const supervisor = `"$@" & read -r _; kill -KILL $!; wait`

// Server is a running MinIO.
type Server struct {
	Endpoint string
	t        testing.TB
	core     *minio.Core
}

// Start skips the test where minio is not installed or, if CI=true, fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	path, err := exec.LookPath("minio")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	program.Check(t, err)
	address, home := fmt.Sprint("127.0.0.1:", program.Port(t)), t.TempDir()
	command := exec.Command("sh", "-c", supervisor, "sh", path, "server", "--quiet", "--address", address, t.TempDir())
	// The server is to call nobody, and to have no console.
	command.Env = []string{
		"HOME=" + home, "MINIO_ROOT_USER=" + Access, "MINIO_ROOT_PASSWORD=" + Secret,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off",
	}
	var log bytes.Buffer
	command.Stdout, command.Stderr = &log, &log
	lifeline, err := command.StdinPipe()
	program.Check(t, err)
	program.Check(t, command.Start())
	t.Cleanup(func() {
		_, _ = lifeline.Close(), command.Wait() // it is killed
		if t.Failed() {
			t.Logf("minio logged:\n%s", &log)
		}
	})
	s := &Server{Endpoint: "http://" + address, t: t}
	s.core, err = minio.NewCore(address,
		&minio.Options{Creds: credentials.NewStaticV4(Access, Secret, ""), Region: "us-east-1", MaxRetries: 1})
	program.Check(t, err)
	for deadline := time.Now().Add(program.Patience); ; time.Sleep(50 * time.Millisecond) {
		err := s.core.MakeBucket(t.Context(), Bucket, minio.MakeBucketOptions{})
		if err == nil || time.Now().After(deadline) {
			program.Check(t, err)
			return s
		}
	}
}

// Options returns the file connector's options for a path in the bucket.
func (s *Server) Options(path string) map[string]string {
	return map[string]string{
		"path": "s3://" + Bucket + "/" + path, "s3.endpoint_url": s.Endpoint,
		"s3.credentials.access": Access, "s3.credentials.secret": Secret,
	}
}

// Put writes an object.
func (s *Server) Put(key, content string) {
	s.t.Helper()
	s.PutAll(map[string]string{key: content})
}

// PutAll writes objects by their keys.
func (s *Server) PutAll(contents map[string]string) {
	s.t.Helper()
	var puts errgroup.Group
	puts.SetLimit(8)
	for key, content := range contents {
		puts.Go(func() error {
			_, err := s.core.PutObject(s.t.Context(), Bucket, key, bytes.NewReader([]byte(content)), int64(len(content)),
				"", "", minio.PutObjectOptions{DisableContentSha256: true})
			return err
		})
	}
	program.Check(s.t, puts.Wait())
}

// Get reads an object.
func (s *Server) Get(key string) string {
	s.t.Helper()
	body, _, _, err := s.core.GetObject(s.t.Context(), Bucket, key, minio.GetObjectOptions{})
	program.Check(s.t, err)
	defer body.Close()
	content, err := io.ReadAll(body)
	program.Check(s.t, err)
	return string(content)
}

// Remove deletes an object.
func (s *Server) Remove(key string) {
	s.t.Helper()
	program.Check(s.t, s.core.RemoveObject(s.t.Context(), Bucket, key, minio.RemoveObjectOptions{}))
}

// Keys lists the objects with a prefix, at any depth.
func (s *Server) Keys(prefix string) (keys []string) {
	s.t.Helper()
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true}
	for info := range s.core.ListObjectsIter(s.t.Context(), Bucket, options) {
		program.Check(s.t, info.Err)
		keys = append(keys, info.Key)
	}
	return keys
}

// Uploads lists the keys of the multipart uploads that are unfinished.
func (s *Server) Uploads() (keys []string) {
	s.t.Helper()
	list := func(prefix string) []minio.ObjectMultipartInfo {
		page, err := s.core.ListMultipartUploads(s.t.Context(), Bucket, prefix, "", "", "", 1000)
		program.Check(s.t, err)
		return page.Uploads
	}
	for _, upload := range list("") {
		// MinIO's list for a whole bucket keeps an upload whose client went away while it was being completed.
		if len(list(upload.Key)) > 0 {
			keys = append(keys, upload.Key)
		}
	}
	return keys
}
