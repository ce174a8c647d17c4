package system

import (
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
)

// cachedRelations are large, are read several times for one \d, and depend on nothing of the reader but a cacheKey.
var cachedRelations = []string{
	"pg_attrdef", "pg_attribute", "pg_class", "pg_constraint", "pg_depend", "pg_description", "pg_index",
	"pg_type",
}

// rowCache keeps the cachedRelations of the catalog that was last read.
type rowCache struct {
	mu      sync.Mutex
	catalog *catalog.Catalog
	rows    map[cacheKey]*batch.Batch
}

type cacheKey struct {
	// temporary is the session's schema, if it has one.
	relation, database, temporary catalog.ID
	unlisted                      OID
}

func (c *rowCache) get(s Subject, relation *catalog.Object, build func() (*batch.Batch, error)) (*batch.Batch, error) {
	key := cacheKey{relation: relation.ID, database: s.Database.ID, unlisted: s.unlisted}
	if schema := s.temporarySchema(); schema != nil {
		key.temporary = schema.ID
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.catalog != s.Catalog {
		c.catalog, c.rows = s.Catalog, map[cacheKey]*batch.Batch{}
	}
	if c.rows[key] == nil {
		rows, err := build()
		if err != nil {
			return nil, err
		}
		c.rows[key] = rows
	}
	return c.rows[key], nil
}
