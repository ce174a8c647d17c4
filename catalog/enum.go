package catalog

// Enum is what CREATE TYPE ... AS ENUM declares.
type Enum struct {
	Labels []string `json:"labels"`
}
