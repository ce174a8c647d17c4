package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// newBallast returns nil if the file system cannot do this.
func newBallast(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	if unix.Fallocate(int(file.Fd()), 0, 0, ballastBytes) != nil {
		_ = file.Close()
		return nil
	}
	return file
}
