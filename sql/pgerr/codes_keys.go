package pgerr

// The codes of foreign keys.
const (
	ForeignKeyViolation Code = "23503"
	InvalidForeignKey   Code = "42830"
)
