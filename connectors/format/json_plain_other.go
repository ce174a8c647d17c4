//go:build !amd64 || purego

package format

// plainLength returns a length within which text has only ASCII that a JSON string holds without an escape.
// It is the greatest such length, unless that is near the end of text.
func plainLength(text []byte) int { return skipPlain(text, 0, highBits) }
