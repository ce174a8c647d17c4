package catalog

// Sequencing is what CREATE SEQUENCE declares.
type Sequencing struct {
	// Table, unless it is 0, has the column that owns the sequence, which is dropped with it.
	Table  ID  `json:"table,omitempty"`
	Column int `json:"column,omitempty"`
}

// Identity says whether a column is GENERATED ... AS IDENTITY.
type Identity string
