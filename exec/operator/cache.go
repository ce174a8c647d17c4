package operator

import (
	"unsafe"

	"github.com/millrace-db/millrace/storage"
)

// coverage knows whether memory holds all of an operator's state, in which case a key that is not there
// need not be looked for in the store.
type coverage struct{ known, complete bool }

// isComplete must first be called before the operator has sealed anything that it holds.
func (c *coverage) isComplete(sealed storage.Reader) bool {
	if !c.known {
		c.known, c.complete = true, sealed.Empty()
	}
	return c.complete
}

// grown returns items with zero values added to make n.
func grown[T any](items []T, n int) []T { return append(items, make([]T, n-len(items))...) }

func sizeOf[T any](items []T) int {
	var item T
	return cap(items) * int(unsafe.Sizeof(item))
}
