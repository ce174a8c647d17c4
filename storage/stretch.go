package storage

// AppendValues is a short cut for calling Next and appending Value, until values has at most that length. It goes only
// as far as it can cheaply, which may be nowhere. Next must have returned true.
func (it *Iterator) AppendValues(values [][]byte, length int) [][]byte {
	var limit []byte
	switch it.bound {
	case withinPrefix:
		return values
	case beforeLimit:
		limit = it.limit
	}
	values = it.scanner.AppendValues(values, length, limit)
	it.entry = it.scanner.Entry()
	return values
}
