//go:build !purego

package format

// plainLength returns a length within which text has only ASCII that a JSON string holds without an escape.
// It is the greatest such length, unless that is near the end of text.
//
//go:noescape
func plainLength(text []byte) int
