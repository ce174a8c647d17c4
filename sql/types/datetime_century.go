package types

// LacksCentury reports whether s is a date whose year has only one or two digits.
func LacksCentury(s string) bool {
	var f dateFields
	return f.parse(s) == nil && f.shortYear && !f.beforeChrist
}
