package operator

import "unsafe"

// grown returns items with zero values added to make n. It doubles, where append would copy a long slice five
// times over.
func grown[T any](items []T, n int) []T {
	if n > cap(items) {
		items = append(make([]T, 0, max(n, 2*cap(items))), items...)
	}
	clear(items[len(items):n])
	return items[:n]
}

func sizeOf[T any](items []T) int {
	var item T
	return cap(items) * int(unsafe.Sizeof(item))
}
