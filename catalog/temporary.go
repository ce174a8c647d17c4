package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// TemporarySchema is what a session calls its own temporary schema. The real name has its number too.
const TemporarySchema = "pg_temp"

// TemporarySchemaOf returns the name of a session's temporary schema.
func TemporarySchemaOf(session int32) string {
	return TemporarySchema + "_" + strconv.Itoa(int(session))
}

// IsTemporarySchema reports whether a name is that of some session's temporary schema.
func IsTemporarySchema(name string) bool { return strings.HasPrefix(name, TemporarySchema+"_") }

// OnCommit is what a commit does to a temporary table. The zero value keeps its rows.
type OnCommit string

// The actions.
const (
	DeleteRows OnCommit = "delete rows"
	DropTable  OnCommit = "drop"
)

// IsTemporary reports whether an object, which may be nil, is in a temporary schema.
func (c *Catalog) IsTemporary(o *Object) bool {
	if o == nil {
		return false
	}
	schema := c.objects[o.Parent]
	return schema != nil && schema.Kind == Schema && IsTemporarySchema(schema.Name)
}

// checkTemporary fails if a change has tied anything lasting to a session.
func (c *Catalog) checkTemporary(ch Change) error {
	defined := slices.Clone(ch.Added)
	for _, a := range ch.Altered {
		if c.IsTemporary(a.From) != c.IsTemporary(a.To) {
			return pgerr.New(pgerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
		}
		defined = append(defined, a.To)
	}
	for _, o := range defined {
		if c.IsTemporary(o) {
			if o.Kind != Table && o.Kind != Index && o.Kind != Sequence {
				return pgerr.Unsupported("a temporary %s", o.Kind)
			}
			continue
		}
		for _, id := range o.Needs() {
			if needed := c.objects[id]; c.IsTemporary(needed) {
				return pgerr.New(pgerr.FeatureNotSupported, "%s cannot depend on temporary %s", o, needed).
					Hintf("That goes when the session ends.")
			}
		}
	}
	return nil
}
