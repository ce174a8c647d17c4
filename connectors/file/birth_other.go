//go:build !linux

package file

// birth returns 0, for unknown. A reused inode is then told from its predecessor by content alone.
func (openFile) birth() int64 { return 0 }
