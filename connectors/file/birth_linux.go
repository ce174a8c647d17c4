package file

import "golang.org/x/sys/unix"

// birth returns when the inode was created, in Unix nanoseconds, or 0 if the file system does not say.
func (f openFile) birth() int64 {
	if f.File == nil {
		return 0
	}
	var stat unix.Statx_t
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
