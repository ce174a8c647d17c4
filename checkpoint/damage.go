package checkpoint

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/storage"
)

// explainDamage is a storage.Explainer. Only what cannot be computed again needs a backup.
func (c *Clock) explainDamage(id storage.ID) (name, remedy string) {
	now := c.Now()
	now.Release()
	switch o := now.Catalog.Object(id.Owner); {
	case id.Owner == catalog.Root:
		return "the catalog", ""
	case o == nil:
		return "", ""
	case o.Kind == catalog.View && id.Slot >= catalog.FirstOperatorSlot:
		return "the state of " + o.String(), "Use ALTER MATERIALIZED VIEW ... RESUME to build it again."
	case o.Kind == catalog.Table && !o.IsDerived():
		return o.String(), ""
	default:
		return o.String(), "Drop it and what depends on it, and create them again."
	}
}
