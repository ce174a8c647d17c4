//go:build !linux

package disk

import "os"

func newBallast(string, int64) *os.File { return nil }
