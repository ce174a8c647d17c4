package engine

import "github.com/millrace-db/millrace/catalog"

// IsGuarded reports whether the first superuser has a password, and so every client needs one.
func (e *Engine) IsGuarded() bool {
	now := e.clock.Now()
	defer now.Release()
	return now.Catalog.As(catalog.FirstSuperuser).Account().Verifier != ""
}
