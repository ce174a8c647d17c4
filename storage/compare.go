package storage

import "slices"

// SharesRuns reports whether two readers surely hold the same entries, without reading any. A merge can make it false
// although nothing has changed.
func (r Reader) SharesRuns(other Reader) bool {
	return r.draft == other.draft && slices.EqualFunc(r.runs, other.runs, func(a, b member) bool {
		return a.Run == b.Run && slices.Equal(a.Low, b.Low)
	})
}
