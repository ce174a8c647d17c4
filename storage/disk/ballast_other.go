//go:build !linux

package disk

import "os"

func newBallast(string) *os.File { return nil }
