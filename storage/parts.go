package storage

import "bytes"

// Boundary returns a key after from at which to cut a long scan: the first by which some run has given about so many
// bytes of entries. It returns nil if no run has that many left. It reads only the runs' indexes.
func (r Reader) Boundary(from []byte, rawBytes int) (least []byte, _ error) {
	for _, m := range r.runs {
		key, err := m.Boundary(r.store.cache, maxKey(from, m.Low), rawBytes)
		if err != nil {
			return nil, r.store.attribute(err, r.id)
		}
		if key != nil && (least == nil || bytes.Compare(key, least) < 0) {
			least = key
		}
	}
	return least, nil
}

// Preload keeps what it can of the keys in [from, to) in the free part of the cache. A long scan keeps little by
// itself, and would decompress the same blocks each time while the cache stood empty.
func (r Reader) Preload(from, to []byte) error {
	for _, m := range r.runs {
		if fitted, err := m.Preload(r.store.cache, maxKey(from, m.Low), to); !fitted {
			return r.store.attribute(err, r.id)
		}
	}
	return nil
}
