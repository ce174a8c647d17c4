package wire

import (
	"time"

	"github.com/millrace-db/millrace/engine"
)

var _ engine.Watcher = (*conn)(nil)

// ProgressInterval implements engine.Watcher.
func (*conn) ProgressInterval() time.Duration { return 2 * time.Second }
