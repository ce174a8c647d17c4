// Package clients_test runs real clients against the built server.
package clients_test

import (
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

func TestMain(m *testing.M) { program.Main(m) }
