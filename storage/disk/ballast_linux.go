package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// newBallast returns nil if the file system cannot do this.
func newBallast(dir string, size int64) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	if unix.Fallocate(int(file.Fd()), 0, 0, size) != nil {
		_ = file.Close()
		return nil
	}
	return file
}
