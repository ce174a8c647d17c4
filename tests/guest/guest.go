// Package guest builds the WebAssembly modules that tests load.
package guest

import (
	"os"
	"os/exec"
	"testing"
)

// Build compiles a package, named from the root of the repository, to a file.
func Build(t testing.TB, folder, file string) {
	t.Helper()
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", file, "github.com/millrace-db/millrace/"+folder)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", folder, err, output)
	}
}
