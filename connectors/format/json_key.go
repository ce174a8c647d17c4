package format

import "encoding/binary"

// The key table is emptied when it holds this much, so that keys which never recur cannot fill memory.
const (
	maxKeys     = 4096
	maxKeyBytes = 1 << 20
)

// key is one spelling of an object's key. Producers write their keys in a steady order, so each key remembers
// which came next last time, and the scanner need only confirm that guess: it seldom parses or hashes a key.
type key struct {
	// lead is everything between the previous value and this key's value, such as `{"id":` or `, "name": `.
	lead string
	// words holds the first bytes of lead, and masks says which bytes those are.
	words, masks [2]uint64
	next         *key
	// field is the one that the key fills, or -1, and exact says how well their names match.
	field int
	exact bool
}

// noKey is the guess of a key that nothing has followed yet. It is never at any place.
var noKey = &key{words: [2]uint64{1}}

// leadWindow is how much of a lead is compared as words.
const leadWindow = 2 * wordSize

// beginsAt reports whether the lead's words are at i. It and continuesAt are apart so that both are inlined.
func (k *key) beginsAt(data []byte, i int) bool {
	if i+leadWindow >= len(data) {
		return false
	}
	window := (*[leadWindow]byte)(data[i:])
	return binary.LittleEndian.Uint64(window[:])&k.masks[0] == k.words[0] &&
		binary.LittleEndian.Uint64(window[wordSize:])&k.masks[1] == k.words[1]
}

// continuesAt reports whether the rest of a lead that begins at i is there too, with something after it.
func (k *key) continuesAt(data []byte, i int) bool {
	end := i + len(k.lead)
	return len(k.lead) <= leadWindow || end < len(data) && string(data[i:end]) == k.lead
}

// keyTable holds the keys seen so far.
type keyTable struct {
	fields []field
	// opening stands before the first key of every object.
	opening *key
	byLead  map[string]*key
	bytes   int
}

func newKeyTable(fields []field) keyTable {
	return keyTable{fields: fields, opening: &key{next: noKey}, byLead: map[string]*key{}}
}

// read parses the key at start, after a wrong guess, and makes it the next guess. It returns nil unless there is
// a key with something after it.
func (t *keyTable) read(data []byte, start int, previous *key) *key {
	separator := byte(',')
	if previous == t.opening {
		separator = '{'
	}
	i := scanByte(data, start, separator)
	if i != invalid {
		i = scanByte(data, i, '"')
	}
	if i == invalid {
		return nil
	}
	nameEnd, _ := scanString(data, i)
	if nameEnd == invalid {
		return nil
	}
	end := scanByte(data, nameEnd, ':')
	if end == invalid {
		return nil
	}
	if end = skipSpace(data, end); end == len(data) {
		return nil
	}
	lead := data[start:end]
	k := t.byLead[string(lead)]
	if k == nil {
		k = t.add(string(lead), data[i:nameEnd-1])
	}
	previous.next = k
	return k
}

func (t *keyTable) add(lead string, spelt []byte) *key {
	if len(t.byLead) >= maxKeys || t.bytes >= maxKeyBytes {
		clear(t.byLead)
		t.bytes, t.opening.next = 0, noKey
	}
	k := &key{lead: lead, next: noKey, field: -1}
	for i := range min(len(lead), leadWindow) {
		shift := 8 * (i % wordSize)
		k.words[i/wordSize] |= uint64(lead[i]) << shift
		k.masks[i/wordSize] |= 0xff << shift
	}
	if name, err := appendUnescaped(nil, spelt); err == nil {
		k.field, k.exact = fieldNamed(t.fields, borrow(name))
	}
	t.byLead[lead] = k
	t.bytes += len(lead)
	return k
}
