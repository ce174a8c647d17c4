// Package weakmap finds values by name for as long as something else holds them.
package weakmap

import (
	"runtime"
	"sync"
	"weak"
)

// Map is safe for concurrent use. The zero value is empty.
type Map[V any] struct {
	mu      sync.Mutex
	entries map[string]weak.Pointer[V]
}

// Get returns the value under a key, or nil.
func (m *Map[V]) Get(key string) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries[key].Value()
}

// Intern returns the value under a key, which is the one given unless there is another already.
func (m *Map[V]) Intern(key string, value *V) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if existing := m.entries[key].Value(); existing != nil {
		return existing
	}
	if m.entries == nil {
		m.entries = map[string]weak.Pointer[V]{}
	}
	m.entries[key] = weak.Make(value)
	runtime.AddCleanup(value, m.sweep, key)
	return value
}

func (m *Map[V]) sweep(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[key].Value() == nil {
		delete(m.entries, key)
	}
}
